//! The clients that we know, and where each keeps its servers.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use client::remote::variable;
use etcetera::BaseStrategy as _;
use etcetera::base_strategy::choose_native_strategy;

#[derive(Clone, Copy, PartialEq, ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code", alias = "code")]
    Vscode,
    Codex,
}

impl Client {
    /// The user's own settings, as opposed to a project's.
    pub fn file(self) -> anyhow::Result<PathBuf> {
        let folders = choose_native_strategy()?;
        let home = folders.home_dir();
        let support =
            if cfg!(target_os = "macos") { folders.data_dir() } else { folders.config_dir() };
        let moved = |name, default: PathBuf| variable(name).map_or(default, PathBuf::from);
        Ok(match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
            Self::ClaudeDesktop => support.join("Claude/claude_desktop_config.json"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Vscode => support.join("Code/User/mcp.json"),
            Self::Codex => moved("CODEX_HOME", home.join(".codex")).join("config.toml"),
        })
    }

    /// Whether this client takes servers from `file`, for a user or a project.
    pub fn reads(self, file: &Path) -> bool {
        let endings: &[&str] = match self {
            Self::ClaudeCode => &[".claude.json", ".mcp.json"],
            Self::ClaudeDesktop => &["claude_desktop_config.json"],
            Self::Cursor => &[".cursor/mcp.json"],
            Self::Vscode => &["User/mcp.json", ".vscode/mcp.json"],
            Self::Codex => &["config.toml"],
        };
        endings.iter().any(|ending| file.ends_with(ending))
    }

    /// The key that its servers stand under.
    pub fn section(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }
}
