//! The commands that an alert's next step names, so that a console can offer each as a key.
//! They are read from its text, so alerts that an earlier release stored have them too.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Verb {
    AlertTest,
    BeeResume,
    CellLogin,
    CellRestart,
    CellStart,
    CellVerify,
    HorizonLogs,
    HorizonRestore,
    HorizonSearch,
    HorizonShow,
    KeyShow,
    KeyVouch,
    MissionAdopt,
    MissionCheck,
    MissionEdit,
    MissionLogs,
    MissionRetry,
    MissionRework,
    MissionShow,
    MissionStop,
    NectarShow,
    PhareRemove,
    PlanApprove,
    PlanReject,
    PlanShow,
    ProjectSync,
    SwarmletAdd,
    SwarmletLogs,
}

#[derive(Debug, PartialEq)]
pub struct Named<'a> {
    /// As it stands between its backquotes.
    pub line: &'a str,
    /// Nothing, for one from a later release.
    pub verb: Option<Verb>,
    pub argument: Option<&'a str>,
}

pub fn commands(next_step: &str) -> impl Iterator<Item = Named<'_>> {
    next_step.split('`').skip(1).step_by(2).filter_map(|line| {
        let mut words = line.trim_start_matches("sudo ").strip_prefix("opencomb ")?.split(' ');
        let verb = format!("{}-{}", words.next()?, words.next().unwrap_or_default()).parse().ok();
        Some(Named { line, verb, argument: words.next() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_commands_are_found() {
        let text = "Read `a file`, then `sudo opencomb cell verify it`, `opencomb bee resume` or `opencomb hive move`.";
        assert_eq!(
            Vec::from_iter(commands(text).map(|named| (named.verb, named.argument))),
            [(Some(Verb::CellVerify), Some("it")), (Some(Verb::BeeResume), None), (None, None)]
        );
    }
}
