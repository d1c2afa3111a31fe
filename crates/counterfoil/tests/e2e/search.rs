//! Callers who search for their tools.

use crate::harness::*;

#[test]
fn a_search_reaches_only_what_the_caller_may_use_and_reads_cannot_write() {
    let site = Site::new();
    let tools =
        json!([read_tool("listOpenIssues"), read_tool("secret_issues"), write_tool("close_issue")]);
    let up = Fixture::http(&site, "up", &[]).with("tools", tools);
    let gateway = site.serve(up.alone());
    let found = |agent: &Agent, query| {
        column(&agent.gets("system_search_tools", json!({ "query": query }))["tools"], "name")
    };
    let named = |name| json!({ "name": name });

    let reader =
        gateway.agent("reader --search --allow mcp/tools/connection/up/listOpenIssues:call");
    let finders = ["system_search_tools", "system_describe_tool", "system_call_read_tool"];
    assert_eq!(reader.names(), finders);
    assert_eq!(found(&reader, "an issue"), ["up_listOpenIssues"]);
    assert_eq!(reader.says(finders[2], named("up_listOpenIssues")), "up:listOpenIssues");
    assert_eq!(site.last_receipt()["tool"], "up_listOpenIssues");
    for finder in &finders[1..] {
        let [hidden, unknown] = ["up_secret_issues", "up_nothing"]
            .map(|name| reader.try_call(finder, named(name)).body);
        assert_eq!(hidden, unknown);
    }

    let plain = gateway.agent("writer --write");
    assert_eq!(plain.names().len(), 3);
    let writer = plain.on("/mcp/search");
    assert_eq!(writer.tool("system_call_write_tool")["annotations"]["readOnlyHint"], false);
    assert_eq!(found(&writer, "closing issues")[0], "up_close_issue");
    writer.complains(finders[2], named("up_close_issue"));
    assert_eq!(site.last_reason(), "write_not_permitted");
    assert_eq!(up.calls().len(), 1);
    writer.says("system_call_write_tool", named("up_close_issue"));
}
