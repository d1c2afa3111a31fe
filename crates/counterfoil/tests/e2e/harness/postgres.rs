//! A real PostgreSQL server, shared by the tests and gone when they are.

use std::io::{BufRead as _, BufReader, Lines, Write as _};
use std::os::unix::process::CommandExt as _;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use sqlx::{AssertSqlSafe, Connection as _};

use super::*;

/// It obeys each line of its input, and ends when that does, which is when the test process ends,
/// however that happens. With a second port it is a standby of the server there.
const SERVER: &str = r#"
    PATH="$(ls -d /usr/lib/postgresql/*/bin 2>/dev/null | tail -1):$PATH"
    folder=$(mktemp -d) && cd "$folder" || exit
    if [ "$2" ]; then
        pg_basebackup -D data -h 127.0.0.1 -p "$2" -U postgres -R -c fast --no-sync
    else
        initdb -D data -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync
    fi >log 2>&1
    order=start
    while pg_ctl -D data -w -m immediate -l log -o "-h 127.0.0.1 -p $1 -k '' -N 300" "$order" >&2
    do
        echo ready
        read -r order || break
    done
    pg_ctl -D data -m immediate stop >&2
    rm -rf "$folder""#;
const NOBODY: u32 = 65534;

pub struct Database {
    pub port: u16,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Database {
    /// The URL of a new, empty database on the shared server.
    pub fn create() -> String {
        static SHARED: LazyLock<Database> = LazyLock::new(Database::start);
        let name = format!("test_{}", rand::random::<u32>());
        let server = format!("postgres://postgres@127.0.0.1:{}", SHARED.port);
        sql(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
        format!("{server}/{name}")
    }

    /// A server of one's own.
    pub fn start() -> Self {
        Self::run("")
    }

    pub fn standby(&self) -> Self {
        Self::run(&self.port.to_string())
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    #[expect(
        clippy::zombie_processes,
        reason = "it outlives us by the time that it takes to tidy up"
    )]
    fn run(primary: &str) -> Self {
        let (port, mut command) = (free_port(), Command::new("sh"));
        command
            .args(["-c", SERVER, "sh", &port.to_string(), primary])
            .current_dir("/")
            .env_remove("TMPDIR")
            .process_group(0);
        if rustix::process::getuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (input, output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        let mut server = Self { port, input, output };
        server.wait();
        server
    }

    /// One of `pg_ctl`'s. To `stop` or `restart` is to crash.
    pub fn obey(&mut self, order: &str) {
        writeln!(self.input, "{order}").unwrap();
        self.wait();
    }

    fn wait(&mut self) {
        assert!(
            self.output.next().is_some(),
            "PostgreSQL did not start; scripts/setup installs it"
        );
    }
}

/// Runs statements on a PostgreSQL or SQLite database.
#[track_caller]
pub fn sql(url: &str, statements: &str) {
    sqlx::any::install_default_drivers();
    block_on(async {
        let mut connection = sqlx::AnyConnection::connect(url).await?;
        sqlx::raw_sql(AssertSqlSafe(statements.to_owned())).execute(&mut connection).await?;
        connection.close().await
    })
    .unwrap();
}

/// The rows that the database itself gives for `query`.
pub fn fetch(url: &str, query: &str) -> Value {
    use sqlx::{Row as _, TypeInfo as _, ValueRef as _};
    if !url.starts_with("sqlite:") {
        let query = format!(
            "SELECT (SELECT json_agg(value) FROM json_each(to_json(q)))::text FROM ({query}) q"
        );
        let rows = block_on(async {
            let mut connection = sqlx::PgConnection::connect(url).await?;
            sqlx::raw_sql(AssertSqlSafe(query)).fetch_all(&mut connection).await
        });
        let rows = rows.unwrap().into_iter();
        return rows.map(|row| serde_json::from_str::<Value>(row.get(0)).unwrap()).collect();
    }
    let rows = block_on(async {
        let mut connection = sqlx::SqliteConnection::connect(url).await?;
        sqlx::raw_sql(AssertSqlSafe(query)).fetch_all(&mut connection).await
    });
    let cell = |row: &sqlx::sqlite::SqliteRow, at: usize| -> Value {
        match row.try_get_raw(at).unwrap().type_info().name() {
            "INTEGER" => row.get_unchecked::<Option<i64>, _>(at).into(),
            "REAL" => row.get_unchecked::<Option<f64>, _>(at).into(),
            _ => row.get_unchecked::<Option<String>, _>(at).into(),
        }
    };
    rows.unwrap()
        .iter()
        .map(|row| Value::from_iter((0..row.len()).map(|at| cell(row, at))))
        .collect()
}

/// With every number as a float of twelve digits, and no text padded, so that two answers compare.
pub fn rounded(rows: &Value) -> Value {
    match rows {
        Value::Array(all) => all.iter().map(rounded).collect(),
        Value::Number(number) => format!("{:.11e}", number.as_f64().unwrap()).into(),
        Value::String(text) => text.trim_end().into(),
        other => other.clone(),
    }
}
