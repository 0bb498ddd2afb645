//! Answers one DNS query of an enclos.
//! It asks no other server, and no rule, so an answer says nothing of the outside and a query carries nothing to it.

use std::net::Ipv4Addr;
use std::sync::Arc;

use simple_dns::rdata::{OPT, PTR, RData};
use simple_dns::{
    CLASS, Name, OPCODE, Packet, PacketFlag, QCLASS, QTYPE, Question, RCODE, ResourceRecord, TYPE,
    header_buffer,
};

use crate::propolis::proxy::endpoint::canonical_host;

pub(super) const LARGEST_QUERY: u16 = 1232;
const SECONDS_TO_LIVE: u32 = 60;

/// The table behind the answers.
pub(super) trait Directory {
    /// Nothing, if the table is full.
    fn address(&self, name: &str) -> Option<Ipv4Addr>;
    fn name(&self, address: Ipv4Addr) -> Option<Arc<str>>;
}

/// Nothing, for what is not a query. An answer always fits in 512 bytes.
pub(super) fn answer(query: &[u8], directory: &impl Directory) -> Option<Vec<u8>> {
    if header_buffer::has_flags(query, PacketFlag::RESPONSE).ok()? {
        return None;
    }
    let mut reply = Packet::new_reply(header_buffer::id(query).ok()?);
    reply.set_flags(PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_AVAILABLE);
    let code = match Packet::parse(query) {
        Ok(query) => fill(&mut reply, query, directory).err(),
        Err(_) => Some(RCODE::FormatError),
    };
    *reply.rcode_mut() = code.unwrap_or(RCODE::NoError);
    reply.build_bytes_vec_compressed().ok()
}

fn fill<'a>(reply: &mut Packet<'a>, query: Packet<'a>, directory: &impl Directory) -> Result<(), RCODE> {
    if query.has_flags(PacketFlag::RECURSION_DESIRED) {
        reply.set_flags(PacketFlag::RECURSION_DESIRED);
    }
    *reply.opt_mut() =
        query.opt().map(|_| OPT { opt_codes: Vec::new(), udp_packet_size: LARGEST_QUERY, version: 0 });
    *reply.opcode_mut() = query.opcode();
    if query.opcode() != OPCODE::StandardQuery {
        return Err(RCODE::NotImplemented);
    }
    let [question] = &query.questions[..] else { return Err(RCODE::FormatError) };
    reply.questions.push(question.clone());
    let record = |data| ResourceRecord::new(question.qname.clone(), CLASS::IN, SECONDS_TO_LIVE, data);
    reply.answers.extend(look_up(question, directory)?.map(record));
    Ok(())
}

/// Nothing, if the name has no record of that type. That goes for IPv6, so every client settles for IPv4.
fn look_up(question: &Question, directory: &impl Directory) -> Result<Option<RData<'static>>, RCODE> {
    if question.qclass != QCLASS::CLASS(CLASS::IN) {
        return Err(RCODE::Refused);
    }
    let name = host(&question.qname).ok_or(RCODE::NameError)?;
    let wants = |kind| [QTYPE::TYPE(kind), QTYPE::ANY].contains(&question.qtype);
    if let Some(reversed) = name.strip_suffix(".in-addr.arpa") {
        let address = reversed.parse::<Ipv4Addr>().map_err(|_| RCODE::NameError)?.to_bits().swap_bytes();
        let name = directory.name(address.into()).ok_or(RCODE::NameError)?;
        return Ok(wants(TYPE::PTR).then(|| RData::PTR(PTR(Name::new_unchecked(&name).into_owned()))));
    }
    let address = match name.rsplit('.').next() {
        // Test suites count on `.invalid` for a name that does not resolve.
        Some("invalid" | "arpa") if !name.ends_with(".home.arpa") => return Err(RCODE::NameError),
        _ if !wants(TYPE::A) => return Ok(None),
        Some("localhost") => Ipv4Addr::LOCALHOST,
        _ => directory.address(&name).ok_or(RCODE::ServerFailure)?,
    };
    Ok(Some(RData::A(address.into())))
}

/// In the spelling of the rules. Nothing, for a name that no rule could hold.
fn host(name: &Name) -> Option<String> {
    let label = |bytes| str::from_utf8(bytes).ok().filter(|label| !label.contains(['.', '[']));
    let labels = name.as_bytes().map(label).collect::<Option<Vec<_>>>()?;
    canonical_host(&labels.join(".")).filter(|name| name.parse::<Ipv4Addr>().is_err())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use proptest::prelude::*;

    use super::super::names::Names;
    use super::*;

    impl Directory for RefCell<Names> {
        fn address(&self, name: &str) -> Option<Ipv4Addr> {
            self.borrow_mut().address(name, || false)
        }

        fn name(&self, address: Ipv4Addr) -> Option<Arc<str>> {
            self.borrow().name(address)
        }
    }

    /// Labels are split at `/`, so that one can hold a dot.
    fn query(name: &str, kind: TYPE) -> Vec<u8> {
        let mut query = b"\x12\x34\x01\0\0\x01\0\0\0\0\0\0".to_vec();
        for label in name.split('/') {
            query.push(label.len() as u8);
            query.extend(label.as_bytes());
        }
        [&query[..], &[0], &u16::from(kind).to_be_bytes(), &[0, 1]].concat()
    }

    fn check(names: &RefCell<Names>, query: &[u8]) -> String {
        let bytes = answer(query, names).unwrap();
        let reply = Packet::parse(&bytes).unwrap();
        assert!(bytes.len() <= 512 && reply.id() == 0x1234 && reply.has_flags(PacketFlag::RESPONSE));
        match reply.answers.first().map(|record| &record.rdata) {
            Some(RData::A(found)) => Ipv4Addr::from(found.address).to_string(),
            Some(RData::PTR(found)) => found.0.to_string(),
            _ => format!("{:?}", reply.rcode()),
        }
    }

    #[test]
    fn each_kind_of_query_gets_its_answer() {
        let names = RefCell::new(Names::new(7));
        let longest = ["a".repeat(63), "b".repeat(63), "c".repeat(63), "d".repeat(61)];
        for (name, kind, expected) in [
            ("first/example", TYPE::AAAA, "NoError"),
            ("first/example", TYPE::HTTPS, "NoError"),
            ("files/example", TYPE::A, "198.18.1.7"),
            ("FiLeS/Example", TYPE::A, "198.18.1.7"),
            ("files/example", TYPE::TXT, "NoError"),
            ("wiki", TYPE::A, "198.18.1.8"),
            ("nas/home/arpa", TYPE::A, "198.18.1.9"),
            (&longest.join("/"), TYPE::A, "198.18.1.10"),
            ("7/1/18/198/in-addr/arpa", TYPE::PTR, "files.example"),
            ("10/1/18/198/IN-ADDR/arpa", TYPE::PTR, &longest.join(".")),
            ("11/1/18/198/in-addr/arpa", TYPE::PTR, "NameError"),
            ("1/0/ip6/arpa", TYPE::PTR, "NameError"),
            ("app/localhost", TYPE::A, "127.0.0.1"),
            ("nowhere/invalid", TYPE::A, "NameError"),
            ("files.example", TYPE::A, "NameError"),
            ("203/0/113/7", TYPE::A, "NameError"),
            ("[::1]", TYPE::A, "NameError"),
            ("a\x1b[2J/example", TYPE::A, "NameError"),
            ("é/example", TYPE::A, "NameError"),
        ] {
            assert_eq!(check(&names, &query(name, kind)), expected, "{name}");
        }
    }

    #[test]
    fn the_question_comes_back_as_it_was_spelt_and_edns_only_if_it_was_offered() {
        let names = RefCell::new(Names::new(0));
        let mut asked = query("FiLeS/Example", TYPE::A);
        let plain = answer(&asked, &names).unwrap();
        assert_eq!(plain[12..asked.len()], asked[12..]);
        assert!(Packet::parse(&plain).unwrap().opt().is_none());
        asked[11] = 1;
        asked.extend(b"\0\0\x29\x10\0\0\0\0\0\0\x0c\0\x0a\0\x08a-cookie");
        assert_eq!(check(&names, &asked), "198.18.1.0");
        assert!(Packet::parse(&answer(&asked, &names).unwrap()).unwrap().opt().is_some());
    }

    #[test]
    fn a_malformed_query_is_refused_and_an_answer_is_not_answered() {
        let (names, good) = (RefCell::new(Names::new(0)), query("files/example", TYPE::A));
        let pointing_at_itself = [&good[..12], b"\xc0\x0c\0\x01\0\x01"].concat();
        for bad in [&good[..20], &pointing_at_itself] {
            assert_eq!(check(&names, bad), "FormatError");
        }
        assert_eq!(answer(&answer(&good, &names).unwrap(), &names), None);
        assert_eq!(answer(&good[..1], &names), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_damaged_query_gets_a_short_answer_or_none(damage in prop::collection::vec((0..31usize, any::<u8>()), 1..4)) {
            let mut asked = query("files/example", TYPE::A);
            damage.into_iter().for_each(|(at, byte)| asked[at] = byte);
            let reply = answer(&asked, &RefCell::new(Names::new(0)));
            prop_assert!(reply.is_none_or(|reply| reply.len() <= 512 && reply[..2] == asked[..2]));
        }
    }
}
