//! The fuzz target of a skill's front matter.
//! It reads no folder.

use super::skill::Skill;

/// The text that is stored is the same skill, and is stored unchanged a second time.
pub fn skill(content: &[u8]) {
    let Ok((skill, stored)) = Skill::parse("review", content, drop) else { return };
    assert!(!skill.description.contains(char::is_control));
    assert_eq!(Skill::parse("review", stored.as_bytes(), drop).unwrap(), (skill, stored));
}
