"""The published MCP servers, and the work that each is given."""

from functools import partial

from comparison import NO_LOOKUPS, Server, compare
from rig import Row

NPX = ["npx", "-y", "$PACKAGE"]
UVX = ["uvx", "$PACKAGE"]
SUM = "SELECT sum(total) AS total FROM orders WHERE city = 'Malmö'"
THOUGHT = {"thought": "Count", "totalThoughts": 2}
BOOK = {"path": "$DATA/orders.xlsx"}
LETTER = {"filename": "$DATA/letter.docx"}
REPOSITORY = {"repo_path": "$DATA"}

SERVERS = [
    Server(
        "@modelcontextprotocol/server-filesystem",
        "2026.8.31",
        "write, move and read a file",
        [*NPX, "./data"],
        [
            ("write_file", {"path": "$DATA/a.txt", "content": "Malmö 4711"}),
            ("move_file", {"source": "$DATA/a.txt", "destination": "$DATA/b.txt"}),
            ("read_text_file", {"path": "$DATA/b.txt"}),
        ],
        shows="Malmö 4711",
    ),
    Server(
        "@modelcontextprotocol/server-memory",
        "2026.8.31",
        "store an entity and find it",
        NPX,
        [
            (
                "create_entities",
                {"entities": [{"name": "Malmö", "entityType": "city", "observations": ["4711"]}]},
            ),
            ("search_nodes", {"query": "city"}),
        ],
        shows="4711",
    ),
    Server(
        "@modelcontextprotocol/server-everything",
        "2026.8.31",
        "get an image, structured content and a sum; one tool is withheld",
        NPX,
        [
            ("get-tiny-image", {}),
            ("get-structured-content", {"location": "Chicago"}),
            ("get-sum", {"a": 4000, "b": 711}),
        ],
        shows="4711",
        # It runs only as a task, and the gateway relays none.
        withheld={"simulate-research-query"},
    ),
    Server(
        "@modelcontextprotocol/server-sequential-thinking",
        "2026.8.31",
        "keep two thoughts",
        NPX,
        [
            ("sequentialthinking", {**THOUGHT, "thoughtNumber": 1, "nextThoughtNeeded": True}),
            ("sequentialthinking", {**THOUGHT, "thoughtNumber": 2, "nextThoughtNeeded": False}),
        ],
        shows='"thoughtHistoryLength": 2',
    ),
    Server(
        "@modelcontextprotocol/server-postgres",
        "0.6.2",
        "sum a table in PostgreSQL",
        [*NPX, "$POSTGRES"],
        [("query", {"sql": SUM})],
        shows="4711",
    ),
    Server(
        "@modelcontextprotocol/server-redis",
        "2025.4.25",
        "set and get a key in Redis",
        [*NPX, "$REDIS"],
        [("set", {"key": "crates", "value": "4711"}), ("get", {"key": "crates"})],
        shows="4711",
    ),
    Server(
        "@bytebase/dbhub",
        "2.1.0",
        "change and sum a table in PostgreSQL",
        [*NPX, "--transport", "stdio", "--dsn", "$POSTGRES"],
        [
            ("execute_sql", {"sql": "UPDATE orders SET total = total + 1"}),
            ("execute_sql", {"sql": SUM}),
        ],
        shows="4713",
    ),
    Server(
        "@playwright/mcp",
        "0.0.88",
        "open and read a page in Chromium",
        [*NPX, "--headless", "--config", "browser.json", "--executable-path", "$CHROMIUM"],
        [("browser_navigate", {"url": "$WEB"}), ("browser_snapshot", {})],
        shows="4711 crates",
        # The snapshot's file is named by the time, in a folder that the gateway chooses.
        varies=r"\([^()]*page-[\dTZ-]+\.yml\)",
        direct=["--no-sandbox"],
    ),
    Server(
        "chrome-devtools-mcp",
        "1.17.0",
        "open and read a page in Chromium",
        [
            *NPX,
            "--headless",
            "--executablePath=$CHROMIUM",
            f"--chromeArg={NO_LOOKUPS}",
            "--no-usage-statistics",
            "--no-performance-crux",
        ],
        [("navigate_page", {"pageId": 1, "url": "$WEB"}), ("take_snapshot", {"pageId": 1})],
        shows="4711 crates",
        direct=["--chromeArg=--no-sandbox"],
    ),
    Server(
        "mcp-server-git",
        "2026.10.19",
        "stage, commit and show a file",
        [*UVX, "--repository", "./data"],
        [
            ("git_add", {**REPOSITORY, "files": ["orders.csv"]}),
            ("git_commit", {**REPOSITORY, "message": "Add the orders"}),
            ("git_show", {**REPOSITORY, "revision": "HEAD"}),
        ],
        shows="+Kyoto,5",
        varies=r"[0-9a-f]{40}|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
        env={"GIT_AUTHOR_NAME": "Ann", "GIT_AUTHOR_EMAIL": "ann@example.com"},
    ),
    Server(
        "mcp-server-fetch",
        "2026.10.24",
        "fetch a page",
        [*UVX, "--allow-private-ips"],
        # Otherwise it installs packages from npm in the middle of the call.
        [("fetch", {"url": "$WEB", "raw": True})],
        shows="4711 crates",
    ),
    Server(
        "mcp-server-time",
        "2026.10.19",
        "convert a time between zones",
        UVX,
        [
            (
                "convert_time",
                {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kathmandu"},
            )
        ],
        shows="17:45:00+05:45",
    ),
    Server(
        "mcp-server-sqlite",
        "2025.4.25",
        "change and sum a table, with `--with mcp==1.30.0`",
        # It does not start with version 2 of the SDK, and does not say so to the installer.
        ["uvx", "--with", "mcp==1.30.0", "$PACKAGE", "--db-path", "./data/shop.db"],
        [
            ("write_query", {"query": "UPDATE orders SET total = total + 1"}),
            ("read_query", {"query": SUM}),
        ],
        shows="4713",
    ),
    Server(
        "mcp-server-motherduck",
        "1.1.0",
        "load a CSV file into DuckDB and sum it",
        [*UVX, "--db-path", "./data/shop.duckdb", "--read-write"],
        [
            ("execute_query", {"sql": "CREATE TABLE orders AS FROM 'data/orders.csv'"}),
            ("execute_query", {"sql": SUM}),
        ],
        shows="4711",
    ),
    Server(
        "mcp-server-calculator",
        "0.2.1",
        "work out an expression",
        UVX,
        [("calculate", {"expression": "7 * 673"})],
        shows="4711",
    ),
    Server(
        "markitdown-mcp",
        "0.0.1a8",
        "turn a page and a CSV file into Markdown, with `read: [./data]`",
        UVX,
        [
            ("convert_to_markdown", {"uri": "$WEB"}),
            ("convert_to_markdown", {"uri": "file://$DATA/orders.csv"}),
        ],
        shows="| Kyoto | 5 |",
        sandbox={"read": ["./data"]},
    ),
    Server(
        "excel-mcp-server",
        "2.2.2",
        "make a workbook, write cells and read them",
        [*UVX, "stdio", "--allow-dir", "./data"],
        [
            ("create_workbook", BOOK),
            ("create_sheet", {**BOOK, "new_name": "Sums"}),
            ("write_range", {**BOOK, "sheet": "Sums", "at": "A1", "rows": [["Malmö", 4711]]}),
            ("read_range", {**BOOK, "sheet": "Sums"}),
        ],
        shows="4711",
    ),
    Server(
        "office-word-mcp-server",
        "1.1.11",
        "make a document, add a paragraph and read it, with `write: [./data]`",
        ["uvx", "--from", "$PACKAGE", "word_mcp_server"],
        [
            ("create_document", LETTER),
            ("add_paragraph", {**LETTER, "text": "Malmö 4711"}),
            ("get_document_text", LETTER),
        ],
        shows="Malmö 4711",
        sandbox={"write": ["./data"]},
    ),
    Server(
        "redis-mcp-server",
        "0.5.1",
        "set and get a hash in Redis",
        [*UVX, "--url", "$REDIS"],
        [
            ("hset", {"name": "crates", "key": "Malmö", "value": "4711"}),
            ("hgetall", {"name": "crates"}),
        ],
        shows="4711",
    ),
]

ROWS = [Row(server.package, server.done, partial(compare, server)) for server in SERVERS]
