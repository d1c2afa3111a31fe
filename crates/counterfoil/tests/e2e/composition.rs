//! Components that call tools.

use crate::harness::*;

const REFUND: &str = "apps_support_refund_order";

#[test]
fn a_narrow_tool_uses_a_wide_one_that_its_caller_cannot_see() {
    let site = Site::new();
    let (config, billing) = site.sample_shop();
    let gateway = site.serve(config);
    let agent = gateway.agent("agent --role analyst");
    agent.assert_hidden("billing_createRefund");
    assert_eq!(agent.tool(REFUND)["annotations"]["readOnlyHint"], false);
    gateway.agent("reader").assert_hidden(REFUND);

    let refund = |reference, amount| json!({ "reference": reference, "amount": amount });
    assert_eq!(agent.fails(REFUND, refund("SO-10007", 90))["error"]["code"], "TOO_MUCH");
    assert_eq!(agent.fails(REFUND, refund("SO-10017", 1))["error"]["code"], "NOT_FOUND");
    assert!(billing.seen().is_empty());
    assert_eq!(agent.gets(REFUND, refund("SO-10007", 5))["refunded"], 5);
    assert_eq!(billing.seen().len(), 1);
    assert_eq!(billing.last().body, r#"{"invoice":"SO-10007","amount":5}"#);

    let receipts = site.json("receipts list --limit 2");
    assert_eq!(column(&receipts, "tool"), [REFUND, "billing_createRefund"]);
    assert_eq!(column(&receipts, "principal"), ["agent", "agent"]);
    assert_eq!(receipts[1]["parent"], receipts[0]["call"]);

    site.ok("app test apps/support");

    assert_eq!(billing.seen().len(), 1);
    let tests = "apps/support/tests/refund-order.yaml";
    site.write(tests, site.read(tests).replace("invoice: SO-10007", "invoice: other"));
    assert_has(site.run("app test apps/support").out, "expected calls");
    site.write(tests, site.read(tests).replacen("billing/", "biling/", 1));
    let run = site.run("app test apps/support");
    assert_has(run.out + &run.err, "but one for `biling/createRefund`");
}

#[test]
fn calls_are_checked_against_the_schema_and_give_the_least_acl() {
    let site = Site::new();
    let _billing = site.sample_shop();
    let needs = site.ok("check apps/support").out;
    assert_has(&needs, "- mcp/tools/connection/billing/createRefund:write");

    let file = "apps/support/components/refund-order.hrc";
    let code = site.read(file);
    for (right, wrong, said) in [
        ("invoice = reference", "invoice = reference, amonut = 1", "did you mean `amount`"),
        ("billing/createRefund", "billing/createRefnd", "did you mean `createRefund`"),
        (
            "let refund =",
            "let lost = { invoice = '', amount = 1 } call 'billing/createRefund'\nlet refund =",
            "would never run",
        ),
    ] {
        site.write(file, code.replace(right, wrong));
        assert_has(site.fails("check"), said);
    }
}

#[test]
fn a_nested_call_runs_under_the_authority_of_its_ingress() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["look"]);
    let gateway = site.serve(up.alone());
    let code = "from {} call 'up/look'";
    let under =
        |authority, acl: &[&str]| json!({ "execution": { "authority": authority, "acl": acl } });
    let operator = gateway.operator();
    operator.publish("lent", code, under("acl", &["mcp/tools/connection/up/look:call"]));
    operator.publish("own", code, json!({ "execution": { "authority": "caller" } }));

    let agent = gateway.agent("agent --allow mcp/tools/ingress:call");
    assert_eq!(agent.tool("tool_lent")["annotations"]["readOnlyHint"], true);
    assert_eq!(agent.gets("tool_lent", "{}")["result"], "up:look");
    assert_eq!(agent.fails("tool_own", "{}")["error"]["code"], "FORBIDDEN");
    assert_eq!(up.calls().len(), 1);
    assert_eq!(site.last_receipt()["outcome"], "denied");
}

#[test]
fn calling_an_endpoint_that_writes_takes_no_permission_to_edit_it() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([write_tool("pay")]));
    let gateway = site.serve(up.alone());
    let acl = ["mcp/tools/connection/up:call", "mcp/tools/connection/up:write"];
    let endpoint = json!({ "type": "http", "properties": { "route": "pay" }, "acl": acl });
    gateway.operator().publish("pay", "from {} call 'up/pay'", endpoint);
    let [reader, writer] = ["reader", "writer --write"]
        .map(|one| gateway.agent(&format!("{one} --allow ingresses:http")));
    assert_eq!(
        [&reader, &writer].map(|one| one.send("POST", "/ingress/pay", "{}").status),
        [403, 200]
    );
    assert_eq!(writer.send("DELETE", "/resources/ingresses/pay", "").status, 403);
}
