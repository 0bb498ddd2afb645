//! Which commands each shared page offers.
//! It declares none.

use super::general::{COPY, NEXT_MATCH, OPEN_LOG, PREVIOUS_MATCH, SEARCH};
use super::{batch, results};
use super::{cycles, decisions, diffs, keys, logs, memory, missions, plans, proposals, questions, revisions};
use crate::ui::console::command::{Command, PaneCommands};
use crate::ui::console::pages::batch::ID as BATCH;
use crate::ui::console::pages::{
    blocked, details, diff, help, horizon, log, nectar, plan, question, review, text_page,
};

const OF_A_TEXT: &[Command] = &[SEARCH, NEXT_MATCH, PREVIOUS_MATCH, COPY];

pub const ALL: &[PaneCommands] = &[
    PaneCommands(
        log::ID,
        &[
            proposals::REVIEW_NEXT,
            questions::READ_NEXT,
            SEARCH,
            NEXT_MATCH,
            PREVIOUS_MATCH,
            logs::NEXT_ERROR,
            logs::PREVIOUS_ERROR,
            logs::PAUSE,
            logs::WRAP,
            logs::FOLD,
            logs::TIMES,
            logs::RIGHT,
            logs::LEFT,
            memory::NEW_PHARE,
            cycles::STOP,
            COPY,
            logs::SAVE,
            memory::SHOW_HORIZON,
        ],
    ),
    PaneCommands(
        horizon::ID,
        &[
            memory::SEARCH_ARCHIVE,
            memory::ADOPT_ITEM,
            missions::NEW,
            memory::NEW_PHARE,
            memory::WITHDRAW_PHARE,
            COPY,
        ],
    ),
    PaneCommands(
        review::ID,
        &[
            proposals::APPROVE,
            proposals::ADOPT,
            proposals::REJECT,
            plans::SHOW,
            missions::SHOW_DIFF,
            decisions::REWORK,
            decisions::MERGE,
            decisions::PULL_REQUEST,
            decisions::DISCARD,
            decisions::CHECK_LOG,
            decisions::CHECK_AGAIN,
            memory::STEER,
            OPEN_LOG,
            SEARCH,
            NEXT_MATCH,
            PREVIOUS_MATCH,
            missions::STOP,
            missions::RETRY,
            results::TAKE,
            revisions::EDIT,
            keys::SET,
        ],
    ),
    PaneCommands(
        diff::ID,
        &[
            decisions::REWORK,
            decisions::MERGE,
            decisions::PULL_REQUEST,
            decisions::DISCARD,
            decisions::CHECK_LOG,
            decisions::CHECK_AGAIN,
            memory::STEER,
            missions::TAKE,
            diffs::COMMENT,
            diffs::REMOVE_COMMENT,
            diffs::NEXT_FILE,
            diffs::PREVIOUS_FILE,
            diffs::NEXT_HUNK,
            diffs::PREVIOUS_HUNK,
            diffs::FOLD,
            diffs::SCOPE,
            diffs::REREAD,
            diffs::SIDES,
            diffs::LIST,
            SEARCH,
            NEXT_MATCH,
            PREVIOUS_MATCH,
            COPY,
        ],
    ),
    PaneCommands(
        plan::ID,
        &[
            plans::APPROVE,
            plans::ADOPT,
            plans::REJECT,
            plans::EDIT,
            plans::NEXT_STEP,
            plans::REMOVE,
            SEARCH,
            NEXT_MATCH,
            PREVIOUS_MATCH,
        ],
    ),
    PaneCommands(BATCH, &[batch::CONFIRM, batch::CANCEL]),
    PaneCommands(blocked::ID, &[keys::VOUCH, SEARCH, NEXT_MATCH, PREVIOUS_MATCH]),
    PaneCommands(question::ID, &[questions::ANSWER, COPY]),
    PaneCommands(text_page::ARCHIVE, OF_A_TEXT),
    PaneCommands(text_page::JOURNAL, OF_A_TEXT),
    PaneCommands(nectar::ID, OF_A_TEXT),
    PaneCommands(details::ID, OF_A_TEXT),
    PaneCommands(help::ID, &[SEARCH, NEXT_MATCH, PREVIOUS_MATCH]),
];
