//! SQLite's SQL. Any column can hold anything there, so values are compared through `functions`,
//! behind a looser test on the bare column where that lets an index do the work.

use filtrera::graph::{Comparison, Measure};
use filtrera::{Instant, Scalar, ScalarType};
use jiff::SignedDuration;
use rust_decimal::prelude::ToPrimitive as _;

use crate::FieldType;
use crate::cell::{Cell, magnitude, microseconds_at};
use crate::database::*;
use crate::rows::Datum;

pub struct Sqlite;

#[derive(PartialEq)]
enum Affinity {
    Numeric,
    Text,
    None,
}

/// By the rules of SQLite itself.
fn affinity(declared: &str) -> Affinity {
    let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
    match () {
        _ if has(&["INT"]) => Affinity::Numeric,
        _ if has(&["CHAR", "CLOB", "TEXT"]) => Affinity::Text,
        _ if has(&["BLOB"]) || ["", "ANY"].contains(&declared) => Affinity::None,
        _ => Affinity::Numeric,
    }
}

/// Whether the column as it is compares rightly with a value of its field's type.
pub fn is_native(column: &Column) -> bool {
    matches!(
        (column.kind, affinity(&column.stored.stored)),
        (ScalarType::Number, Affinity::Numeric) | (ScalarType::Text, Affinity::Text)
    )
}

pub fn call(function: &str, column: &Column) -> String {
    format!("{function}({}, '{}')", column.guarded(), column.label)
}

fn normal(column: &Column) -> String {
    match column.kind {
        _ if is_native(column) => column.sql.clone(),
        ScalarType::Text => format!("CAST({} AS TEXT)", column.sql),
        ScalarType::Number => format!("{} COLLATE as_number", call("as_number", column)),
        ScalarType::Boolean => call("as_boolean", column),
        ScalarType::Uuid => call("as_uuid", column),
        ScalarType::Date => call("as_date", column),
        ScalarType::DateTime | ScalarType::Instant => call("as_time", column),
    }
}

/// A value as [`normal`] would spell it.
fn bound(column: &Column, value: &Scalar) -> Cell<'static> {
    match value {
        Scalar::Instant(instant) => Cell::Integer(instant.moment.as_microsecond()),
        Scalar::DateTime(clock) => Cell::Integer(microseconds_at(*clock)),
        Scalar::Date(date) => Cell::Integer(microseconds_at((*date).into())),
        Scalar::Boolean(truth) => Cell::Integer((*truth).into()),
        Scalar::Number(number) if is_native(column) => {
            match number.to_i64().filter(|_| number.is_integer()) {
                Some(integer) => Cell::Integer(integer),
                None => value.to_string().parse().map_or(Cell::Null, Cell::Real),
            }
        }
        _ => value.to_string().into(),
    }
}

/// Given `column = constant`, SQLite puts the constant for the column in every other test, even in
/// one that runs first. That would undo a guard, and this form prevents it.
pub fn opaque(constant: &str) -> String {
    format!("(SELECT {constant})")
}

/// The ways in which programs store a UUID.
fn spellings(value: &Scalar) -> Vec<Cell<'static>> {
    let Scalar::Uuid(id) = value else { return Vec::new() };
    let texts = [id.to_string(), id.simple().to_string(), id.braced().to_string()];
    let texts = texts.into_iter().flat_map(|text| [text.to_uppercase(), text]).map(Cell::from);
    texts.chain([Cell::Blob(id.as_bytes().to_vec().into())]).collect()
}

/// `time`, moved by `days`, spelt as the column spells all its times, if it does spell them alike.
fn spelt_like(extremes: &Extremes, time: Instant, days: i64) -> Option<Cell<'static>> {
    use magnitude::*;
    let moved = time.moment.checked_add(SignedDuration::from_hours(24 * days)).ok()?;
    let is_dated = |cell: &Cell| cell.text().as_bytes().get(4) == Some(&b'-');
    match *extremes {
        [Cell::Integer(low), Cell::Integer(high)]
            if low >= DIGITS_OF_A_DATE.end && high < MILLISECONDS_FROM =>
        {
            Some(Cell::Integer(moved.as_second()))
        }
        [Cell::Integer(low), Cell::Integer(high)]
            if low >= MILLISECONDS_FROM && high < MICROSECONDS_FROM =>
        {
            Some(Cell::Integer(moved.as_millisecond()))
        }
        _ if extremes.iter().all(is_dated) => {
            Some(Instant::from(moved).clock().date().to_string().into())
        }
        _ => None,
    }
}

/// Tests on the bare column that every row passes which passes the true one.
fn for_the_index(
    column: &Column,
    comparison: Comparison,
    value: &Scalar,
    parameters: &mut Parameters,
) -> Vec<String> {
    use Comparison::*;
    let sql = &column.sql;
    match (value, value.as_instant().zip(column.extremes.as_ref())) {
        (Scalar::Uuid(_), _) if comparison == Equal => {
            vec![format!("{sql} IN rarray(?{})", parameters.many(spellings(value)))]
        }
        // Text sorts after every number, and empty text is no value.
        (Scalar::Number(_), _) if is_native(column) && matches!(comparison, Greater | AtLeast) => {
            vec![format!("{sql} < ''")]
        }
        // An offset moves a written time by less than a day.
        (_, Some((time, extremes))) => {
            let from = matches!(comparison, Equal | Greater | AtLeast).then_some((">=", -1));
            let until = matches!(comparison, Equal | Less | AtMost).then_some(("<", 2));
            let edges = from
                .into_iter()
                .chain(until)
                .filter_map(|(test, days)| Some((test, spelt_like(extremes, time, days)?)));
            edges.map(|(test, edge)| format!("{sql} {test} ?{}", parameters.one(edge))).collect()
        }
        _ => Vec::new(),
    }
}

fn guess_time(samples: &[Cell], if_there_are_none: ScalarType) -> ScalarType {
    let all = |test: &dyn Fn(&Cell) -> bool| samples.iter().all(test);
    let is_zoneless =
        |cell: &Cell| ScalarType::DateTime.parse(&cell.text().replace('/', "-")).is_some();
    let is_midnight =
        |cell: &Cell| cell.instant().is_some_and(|time| time.clock() == time.clock().date().into());
    match if_there_are_none {
        kind if samples.is_empty() => kind,
        ScalarType::Date if all(&is_midnight) => ScalarType::Date,
        _ if all(&|cell| ScalarType::Date.parse(cell.text()).is_some()) => ScalarType::Date,
        _ if all(&is_zoneless) => ScalarType::DateTime,
        _ => ScalarType::Instant,
    }
}

impl Dialect for Sqlite {
    fn tables(&self) -> &'static str {
        r"SELECT name, iif(type = 'virtual', 'it is a virtual table', NULL) FROM pragma_table_list
          WHERE schema = 'main' AND type <> 'shadow'
            AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
          ORDER BY name"
    }

    fn columns(&self, table: &str, parameters: &mut Parameters) -> String {
        let table = parameters.one(table.to_owned());
        format!(
            "SELECT c.name, upper(c.type), '', c.\"notnull\" OR c.pk > 0, c.pk, EXISTS (
                 SELECT 1 FROM pragma_index_list(?{table}) i, pragma_index_xinfo(i.name) k
                 WHERE NOT i.partial AND k.seqno = 0 AND k.name = c.name AND k.coll = 'BINARY'
             ), '', (SELECT type = 'view' FROM pragma_table_list(?{table}))
             FROM pragma_table_xinfo(?{table}) c WHERE c.hidden <> 1 ORDER BY c.cid"
        )
    }

    fn foreign_keys(&self) -> &'static str {
        r#"SELECT t.name, group_concat(k."from", ', '), COALESCE(target.name, k."table"),
                  COALESCE(k."to", (SELECT name FROM pragma_table_info(target.name) WHERE pk = 1)),
                  count(*)
           FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
           LEFT JOIN sqlite_schema target ON target.name = k."table" COLLATE NOCASE
           WHERE t.type = 'table' GROUP BY t.name, k.id ORDER BY t.name, -k.id"#
    }

    fn notes(&self, table: &str, parameters: &mut Parameters) -> String {
        let table = parameters.one(table.to_owned());
        format!(
            "SELECT c.name, NULL, choices(t.sql, c.name)
             FROM sqlite_schema t, pragma_table_info(t.name) c
             WHERE t.name = ?{table} COLLATE NOCASE"
        )
    }

    fn guess(&self, column: &StoredColumn, samples: &[Cell]) -> Option<FieldType> {
        use ScalarType::*;
        let declares = |parts: &[&str]| parts.iter().any(|part| column.stored.contains(part));
        let fit = |kind| samples.iter().all(|cell| Datum::one(cell, kind, "").is_some());
        let all = |test: &dyn Fn(&Cell) -> bool| !samples.is_empty() && samples.iter().all(test);
        let is_recent = |cell: &Cell| {
            cell.instant().is_some_and(|time| (1990..2100).contains(&time.clock().year()))
        };
        let name = cruet::to_snake_case(&column.name);
        let sounds_like_time =
            ["_at", "_on", "date", "time", "timestamp"].iter().any(|end| name.ends_with(end));
        let kind = match affinity(&column.stored) {
            _ if declares(&["BOOL"]) && fit(Boolean) => Boolean,
            _ if declares(&["UUID", "GUID"]) && fit(Uuid) => Uuid,
            _ if declares(&["DATETIME", "TIMESTAMP"]) && fit(Instant) => {
                guess_time(samples, DateTime)
            }
            _ if declares(&["DATE"]) && fit(Date) => guess_time(samples, Date),
            _ if all(&|cell| cell.text().get(4..5) == Some("-")) && fit(Instant) => {
                guess_time(samples, DateTime)
            }
            _ if sounds_like_time && all(&is_recent) => guess_time(samples, DateTime),
            _ if all(&|cell| matches!(cell, Cell::Blob(bytes) if bytes.len() == 16)) => Uuid,
            _ if declares(&["BLOB"])
                || samples.iter().any(|cell| matches!(cell, Cell::Blob(_))) =>
            {
                return None;
            }
            Affinity::Numeric
                if fit(Number)
                    && !(samples.is_empty() && declares(&["JSON", "STRING", "TIME"])) =>
            {
                Number
            }
            Affinity::None if all(&|cell| matches!(cell, Cell::Integer(_) | Cell::Real(_))) => {
                Number
            }
            _ => Text,
        };
        Some(FieldType { kind, is_list: false })
    }

    fn table(&self, name: &str) -> String {
        quoted(name)
    }

    fn selected(&self, sql: &str) -> String {
        sql.into()
    }

    fn output(&self, column: &Column) -> String {
        let is_cast = column.kind == ScalarType::Text && !is_native(column);
        if is_cast { normal(column) } else { column.sql.clone() }
    }

    fn term(&self, column: &Column) -> Term {
        let may_be_blank =
            column.is_nullable && column.kind == ScalarType::Number && is_native(column);
        let sql = if may_be_blank { format!("nullif({}, '')", column.sql) } else { normal(column) };
        Term { sql, cast: String::new(), is_nullable: column.is_nullable }
    }

    fn comparable(&self, column: &Column) -> String {
        match column.kind {
            ScalarType::Number => format!("{} COLLATE as_number", call("as_number", column)),
            _ => normal(column),
        }
    }

    fn recalled(&self, _: &Term, cell: &Cell, parameters: &mut Parameters) -> String {
        format!("?{}", parameters.one(cell.clone().into_owned()))
    }

    fn compare(
        &self,
        column: &Column,
        comparison: Comparison,
        value: &Scalar,
        parameters: &mut Parameters,
    ) -> String {
        let mut tests = for_the_index(column, comparison, value, parameters);
        let number = parameters.one(bound(column, value));
        let value = match comparison {
            Comparison::Equal => opaque(&format!("?{number}")),
            _ => format!("?{number}"),
        };
        tests.push(format!("{} {} {value}", normal(column), comparison.symbol()));
        format!("({})", tests.join(" AND "))
    }

    fn among(&self, column: &Column, values: &[&Scalar], parameters: &mut Parameters) -> String {
        let (sql, cells): (_, Vec<_>) = match column.kind {
            ScalarType::Uuid => {
                (column.sql.clone(), values.iter().flat_map(|id| spellings(id)).collect())
            }
            _ => (normal(column), values.iter().map(|value| bound(column, value)).collect()),
        };
        format!("{sql} IN rarray(?{})", parameters.many(cells))
    }

    fn elements(&self, list: &Column) -> (String, Column) {
        let sql = "element.atom".into();
        let element = Column { sql, stored: Default::default(), extremes: None, ..list.clone() };
        (format!("json_tree(nullif({}, '')) AS element", list.guarded()), element)
    }

    fn mentions(&self, column: &Column, sought: Sought, parameters: &mut Parameters) -> String {
        let text = format!("lower({})", column.sql);
        match sought {
            Sought::Exactly(part) => {
                format!("instr({}, ?{}) > 0", column.sql, parameters.one(part.to_owned()))
            }
            Sought::Whole(word) => format!("{text} = ?{}", parameters.one(word.to_owned())),
            Sought::Part(word) => {
                format!("instr({text}, ?{}) > 0", parameters.one(word.to_owned()))
            }
        }
    }

    fn measure(&self, column: &Column, measure: Measure) -> (String, String) {
        let value = self.term(column).sql;
        let sql = match measure {
            Measure::Value => value,
            Measure::Count => return (format!("count({value})"), format!("count({value})")),
            Measure::Min | Measure::Max => format!("{}({value})", measure.name()),
            Measure::Sum | Measure::Average => {
                let total = call(&format!("exact_{}", measure.name()), column);
                return (format!("{total} COLLATE as_number"), total);
            }
            Measure::Day | Measure::Month | Measure::Year => {
                let of = if column.kind == ScalarType::Date { "date" } else { "time" };
                let period = call(&format!("{}_of_{of}", measure.name()), column);
                let parts = format!("{period} / 10000, {period} / 100 % 100, {period} % 100");
                return (period, format!("printf('%04d-%02d-%02d', {parts})"));
            }
        };
        (sql.clone(), if column.kind.is_time() { format!("time_as_text({sql})") } else { sql })
    }

    fn parents(
        &self,
        keys: Vec<Cell<'static>>,
        _: &StoredColumn,
        (to, stored): (&str, &StoredColumn),
        parameters: &mut Parameters,
    ) -> [String; 3] {
        let keys = parameters.many(keys.into_iter().map(|key| match key {
            Cell::Integer(integer) if affinity(&stored.stored) == Affinity::Text => {
                integer.to_string().into()
            }
            key => key,
        }));
        // Materialised keys can be indexed, so a column with no index of its own is read once.
        let parents = format!("SELECT value, rowid FROM rarray(?{keys})");
        [
            format!("WITH parent (k, n) AS MATERIALIZED ({parents})"),
            format!("CROSS JOIN parent ON {to} = parent.k"),
            format!("{to} IN rarray(?{keys})"),
        ]
    }
}
