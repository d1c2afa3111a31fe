//! A component as a tool.

use std::sync::Arc;

use documents::Execution;
use filtrera::Program;
use mcp::Arguments;
use model::Limits;

pub struct ComponentTool {
    pub program: Arc<Program>,
    pub execution: Execution,
}

impl ComponentTool {
    pub(super) fn check(&self, arguments: &Arguments, limits: &Limits) -> Result<(), String> {
        self.program.check_arguments(arguments.text, limits.of_a_run())
    }
}
