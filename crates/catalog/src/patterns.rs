//! Endpoints and roles that name their tools, as rules do.

use std::collections::HashSet;

use authority::{Acl, Entry};
use documents::{Role, TeamEndpoint};
use model::signals::Severity::Warning;
use model::{Error, Kind, Namespace, Signal, ToolPath, no_such};
use wildmatch::WildMatch;

use crate::{Catalog, Found, Names, Roles, Tool};

/// What is served at a team's own URL.
pub struct Subset {
    pub instructions: String,
    paths: HashSet<ToolPath>,
}

impl Catalog {
    /// Withheld ones too, so that a review changes nobody's permissions.
    fn matching(&self, pattern: &str) -> Vec<&Names> {
        let glob = WildMatch::new(pattern);
        let on_mcp = self
            .every_tool()
            .map(|found| found.names())
            .filter(|names| names.path.as_str().starts_with("mcp/"));
        on_mcp.filter(|names| names.in_rules().any(|name| glob.matches(name))).collect()
    }

    /// Of the patterns that match nothing, once that is known.
    fn idle(&self, subject: &str, code: &str, patterns: &[String]) -> Option<Signal> {
        let is_known = self.connections.values().all(|one| one.listing.is_some());
        let idle = patterns.iter().filter(|pattern| is_known && self.matching(pattern).is_empty());
        let cause =
            Vec::from_iter(idle.map(|pattern| no_such("tool", pattern, self.names()))).join(" ");
        let properties = [("name", subject.into()), ("cause", cause.clone().into())];
        (!cause.is_empty()).then(|| {
            Signal::new(
                &format!("{subject}/tools"),
                (Warning, code),
                "In {name}, {cause}",
                properties,
            )
        })
    }

    /// Of the first pattern under a role's `read` that gives it nothing.
    fn only_writing(&self, role: &str, read: &[String]) -> Option<Signal> {
        let writes = |names: &&Names| {
            self.find(Namespace::Listed, &names.name)
                .and_then(Found::published)
                .is_some_and(|tool| tool.is_write)
        };
        let pattern = read.iter().find(|pattern| {
            let matching = self.matching(pattern);
            !matching.is_empty() && matching.iter().all(writes)
        })?;
        Some(Signal::new(
            &format!("iam/roles/{role}/read"),
            (Warning, "PERMISSION_UNUSED"),
            "In the role {name}, `{pattern}` only writes; move it from `read` to `write`.",
            [("name", role.into()), ("pattern", pattern.clone().into())],
        ))
    }

    fn entries_for(&self, pattern: &str, may_write: bool) -> Vec<Entry> {
        // One entry then stands for thousands, each of which every call would be held against.
        let is_whole = |key: &str| {
            let prefix = self.connections[key].spec.prefix(key);
            pattern
                .strip_suffix('*')
                .is_some_and(|stem| prefix.starts_with(stem) || stem == format!("{key}/"))
        };
        let paths = self.matching(pattern).into_iter().map(|Names { path, .. }| {
            match path.reference().and(path.connection()).filter(|key| is_whole(key)) {
                Some(key) => ToolPath::of_reference(key),
                None => path.clone(),
            }
        });
        let paths = HashSet::<_>::from_iter(paths).into_iter();
        let can_write =
            |path: &ToolPath| may_write && (path.reference().is_some() || path.ingress().is_some());
        paths
            .flat_map(|path| [Some(path.to_use()), can_write(&path).then(|| path.to_write())])
            .flatten()
            .collect()
    }

    pub(crate) fn resolve_patterns(&mut self) -> Result<(), Error> {
        let (mut roles, mut signals) = (Vec::new(), Vec::new());
        for (name, Role { acl, tools, read, .. }) in Kind::Role.specs(&self.resources)? {
            let named =
                [(&tools, true), (&read, false)].into_iter().flat_map(|(patterns, may_write)| {
                    Vec::from_iter(
                        patterns.iter().flat_map(|pattern| self.entries_for(pattern, may_write)),
                    )
                });
            let acl = Acl::from_iter(named.chain(acl.entries().iter().cloned()));
            signals.extend(self.only_writing(&name, &read));
            signals.extend(self.idle(
                &format!("iam/roles/{name}"),
                "PERMISSION_UNUSED",
                &[tools, read].concat(),
            ));
            roles.push((name, acl));
        }
        self.roles = Roles::new(roles.into_iter());
        for (name, TeamEndpoint { tools, instructions }) in Kind::Endpoint.specs(&self.resources)? {
            let paths = tools
                .iter()
                .flat_map(|pattern| self.matching(pattern))
                .flat_map(|names| [names.path.clone(), names.path.clone().completing()]);
            let subset = Subset { instructions, paths: paths.collect() };
            signals.extend(self.idle(&format!("endpoints/{name}"), "ENDPOINT_UNUSED", &tools));
            self.subsets.insert(name, subset);
        }
        self.signals.extend(signals);
        Ok(())
    }

    /// Whether `tool` is among those of this endpoint, if it is a team's.
    /// One that is gone has none.
    pub fn serves(&self, team: Option<&str>, tool: &Tool) -> bool {
        team.is_none_or(|team| {
            self.subsets
                .get(team)
                .is_some_and(|subset| tool.is_signpost() || subset.paths.contains(&tool.path))
        })
    }
}
