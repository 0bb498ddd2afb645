//! The skill that tells which release a Gateway has read. OpenClaw caches its list, and gives the same paths
//! for every release, so nothing else in that list could tell two releases apart.

use super::bundle::{Bundle, File};
use super::manifest::Manifest;
use super::skill::{MARKER, SKILL_FILE};

impl Manifest {
    /// Adds the marker to `files`, and gives the manifest against which such a copy is checked.
    pub fn marked(&self, files: &mut Bundle) -> Self {
        let content = format!(
            "---\nname: {MARKER}\ndescription: \"{}\"\ndisable-model-invocation: true\nuser-invocable: false\n---\n\
             OpenComb reads this description to learn which release is loaded.\n",
            self.label()
        );
        files
            .files
            .insert(format!("{MARKER}/{SKILL_FILE}"), File { content: content.into(), executable: false });
        Self::new(&self.version, self.skills.clone(), files.items())
    }
}
