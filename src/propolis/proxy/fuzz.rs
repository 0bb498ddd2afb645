//! The fuzz targets of the door: egress rules, model calls, and the metering of replies.
//! None opens a socket.

use super::dialect::Body;
use super::meter::Meter;
use super::{CallEvent, Dialect, Endpoint, Rule, Rules, Ruling, Tokens, ToolNoise};

/// Each line is tried as a rule and as a place. Both have one spelling, a deny wins, and `*` opens nothing private.
pub fn rules(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let rules: Vec<Rule> = text.lines().filter_map(|line| line.parse().ok()).collect();
    rules.iter().for_each(|rule| assert_eq!(rule.to_string().parse::<Rule>().unwrap(), *rule));
    for line in text.lines() {
        let Ok(place) = line.parse::<Endpoint>() else { continue };
        assert_eq!(place.to_string().parse::<Endpoint>().unwrap(), place);
        assert_eq!(line.to_ascii_uppercase().parse::<Endpoint>().unwrap(), place);
        assert_eq!(line.parse::<Rule>().unwrap(), place.clone().into());
        let both = Rules { deny: rules.clone(), ..Rules::allowing(rules.clone()) };
        assert!(matches!(both.judge(&place), Ruling::Denied(_)));
        let open = Rules::allowing(vec![Rule::EVERYTHING]).judge(&place) == Ruling::Allowed;
        assert_eq!(open, place.address().is_none() || !place.is_private());
    }
}

/// Whatever a bee sends, a Phare gets into it, leaves it legal, and does not make it reach out.
pub fn calls(request: &[u8]) {
    for (dialect, tools) in Dialect::ALL.into_iter().flat_map(|dialect| [(dialect, true), (dialect, false)]) {
        let Ok(body) = Body::parse(dialect, request) else { continue };
        let before = body.call(&ToolNoise::EXAMPLE);
        let sent = body.finish(&[(before.outline.end.unwrap_or(0), "★ Phare".to_owned())], tools);
        let after = Body::parse(dialect, sent.as_bytes()).unwrap().call(&ToolNoise::EXAMPLE);
        // A conversation that was no list has gone one level down.
        let is_list = after.outline.digests.len() > 2;
        assert!(sent.contains("★ Phare") && (!is_list || after.reaches_out <= before.reaches_out));
    }
}

/// A reply gets a verdict, and costs the same however the network splits it.
pub fn meter(reply: &[u8]) {
    let [whole, split] = [usize::MAX, 7].map(|size| {
        let mut statuses = Vec::new();
        let mut sum = Tokens::default();
        let mut meter = Meter::new(400, |event| match event {
            CallEvent::Answered { status, .. } => statuses.push(status),
            CallEvent::Counted(tokens) => sum += tokens,
            _ => unreachable!(),
        });
        reply.chunks(size).for_each(|chunk| meter.push(chunk));
        meter.end();
        (statuses, sum)
    });
    assert_eq!(whole, split);
    assert!(matches!(whole.0[..], [_] | [200, 429 | 502]));
}
