mod drafts;
mod playbooks;
mod random_runs;
mod triage;
mod undo;

use crate::support::*;
