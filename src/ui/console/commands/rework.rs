//! The form that sends finished work back, with her own words and the comments that wait.
//! A comment is forgotten only once the supervisor has accepted the rework that holds it.

use anyhow::{Context as _, Result};

use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::mission::ProjectTerms;
use crate::protocol::{Mission, MissionDetail, MissionRework};
use crate::ui::console::command::Scene;
use crate::ui::console::comments::{self, Comment};
use crate::ui::console::form::{self, Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::diff::Diff;
use crate::ui::console::task::Task;

pub fn form(scene: &Scene, detail: &MissionDetail) -> Form {
    let (theme, MissionDetail { mission, budget, .. }) = (&scene.cx.theme, detail);
    let (id, diff) = (mission.id, scene.pane_as::<Diff>().map(Diff::work));
    let rework = Rework {
        id,
        comments: comments::of(&scene.cx.comments, mission).cloned().collect(),
        quotes: !detail.report_teinte.is_public() && !mission.teinte.is_public(),
        reviewed: diff
            .filter(|work| work.is_out_of_date(scene.cx, detail))
            .and_then(|work| work.tip())
            .map(str::to_owned),
        is_on_diff: diff.is_some(),
    };
    let hint = match rework.comments.len() {
        0 => tr(
            "What should the bee change? It starts at once.",
            "Que doit changer l'abeille ? Elle commence aussitôt.",
        ),
        _ => tr(
            "Anything to add to your comments? It starts at once.",
            "Un mot en plus de vos remarques ? Elle commence aussitôt.",
        ),
    };
    let total = |label, now: Option<String>| {
        let now = now.unwrap_or_else(|| t!("the same", "inchangé"));
        Field::line(theme, label, &t!("{now}; or a higher total", "{now} ; ou un total plus élevé"))
    };
    let words = Field::text(theme, tr("Changes", "Consigne"), hint);
    let dollars = total("Dollars", budget.map(|most| text::dollars(Some(most.usd))));
    let tokens = total(tr("Tokens", "Jetons"), budget.map(|most| text::grouped(most.tokens)));
    let update = mission.cargo.project.as_ref().map(|ProjectTerms { branch, .. }| {
        let no = t!("only after a merge, or a refused one", "seulement après une fusion, faite ou refusée");
        let yes =
            t!("yes: first merge {branch} into its clone", "oui : fusionner d'abord {branch} dans son clone");
        (Field::choice(tr("Update", "Rattraper"), vec![no, yes.clone()], None), yes)
    });
    let comments = Some(rework.comments.len()).filter(|count| *count > 0).map(|count| {
        let yes = t!("send all that wait: {count}", "envoyer toutes celles qui attendent : {count}");
        let no = t!("keep them for later", "les garder pour plus tard");
        (Field::choice(tr("Comments", "Remarques"), vec![yes.clone(), no], None), yes)
    });
    let title = t!("Rework mission {id}", "Faire reprendre la mission {id}");
    let form = match (comments, update) {
        (Some((comments, all)), Some((update, yes))) => Form::new(
            title,
            [comments, words, dollars, tokens, update],
            move |[comments, rest @ .., update]| rework.job(rest, *comments == all, *update == yes),
        ),
        (Some((comments, all)), None) => {
            Form::new(title, [comments, words, dollars, tokens], move |[comments, rest @ ..]| {
                rework.job(rest, *comments == all, false)
            })
        }
        (None, Some((update, yes))) => {
            Form::new(title, [words, dollars, tokens, update], move |[rest @ .., update]| {
                rework.job(rest, false, *update == yes)
            })
        }
        (None, None) => Form::new(title, [words, dollars, tokens], move |all| rework.job(all, false, false)),
    };
    form.keeping_draft()
}

/// All of a rework that is not typed in its form.
struct Rework {
    id: MissionId,
    comments: Vec<Comment>,
    /// Whether the bee's lines are fit to stand in her own words.
    quotes: bool,
    /// The commit on screen, if the branch has moved since.
    reviewed: Option<String>,
    is_on_diff: bool,
}

impl Rework {
    fn job(&self, [words, dollars, tokens]: &[String; 3], with_comments: bool, update: bool) -> Result<Job> {
        let dollars = form::number::<f64>(dollars.trim_start_matches('$'))
            .filter(|dollars| dollars.is_none_or(f64::is_finite))
            .context(tr("Dollars takes a number, such as 2.50", "Dollars attend un nombre, comme 2.50"))?;
        let tokens = form::number(&tokens.replace([',', ' '], ""))
            .context(tr("Tokens takes a whole number", "Jetons attend un nombre entier"))?;
        let (id, is_on_diff, sent) =
            (self.id, self.is_on_diff, if with_comments { self.comments.clone() } else { Vec::new() });
        let text = comments::as_rework(words, &sent, self.quotes);
        let request = MissionRework { id, text, tokens, dollars, update, reviewed: self.reviewed.clone() };
        let job =
            if with_comments { Job::task(Task::Rework(request, sent.clone())) } else { Job::call(request) };
        Ok(job.then(move |cx, Mission { bee, .. }| {
            comments::Edit::Remove(sent).apply(&mut cx.comments);
            cx.say(t!("Mission {id} is back with {bee}.", "La mission {id} retourne à {bee}."));
            // That diff is about to be out of date.
            if is_on_diff { Next::ClosePage } else { Next::Stay }
        }))
    }
}
