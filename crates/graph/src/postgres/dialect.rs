//! PostgreSQL's SQL. A value is cast to its column's type, never the column to the value's, so
//! that indexes apply.

use filtrera::graph::{Comparison, Measure};
use filtrera::{Scalar, ScalarType};

use crate::FieldType;
use crate::cell::{Cell, magnitude};
use crate::database::*;

pub struct Postgres;

/// The expression for a column's value, and its SQL type.
pub fn reading(column: &Column) -> (String, &str) {
    use ScalarType::*;
    let Column { sql, kind, stored: StoredColumn { stored, cast: own, .. }, .. } = column;
    let cast = |to: &'static str| (format!("{}::{to}", column.guarded()), to);
    let is_integer = matches!(&**stored, "int2" | "int4" | "int8");
    let counted = || {
        let (sql, limit) = (column.guarded(), magnitude::MILLISECONDS_FROM);
        format!("to_timestamp(CASE WHEN abs({sql}) < {limit} THEN {sql} ELSE {sql} / 1000.0 END)")
    };
    match (kind, &**stored) {
        (Number, _) if is_integer => (sql.clone(), "int8"),
        (Text, "varchar" | "name") => (sql.clone(), "text"),
        (Text, "enum") => (sql.clone(), own),
        (Number, "numeric" | "float4" | "float8")
        | (Text, "text" | "bpchar" | "citext")
        | (Boolean, "bool")
        | (Uuid, "uuid")
        | (Date, "date")
        | (DateTime | Instant, "timestamp" | "timestamptz") => (sql.clone(), stored),
        (Boolean, _) if is_integer => (format!("({sql} <> 0)"), "bool"),
        (Date, _) if is_integer => (format!("{}::date", counted()), "date"),
        (DateTime | Instant, _) if is_integer => (counted(), "timestamptz"),
        (Number, _) => cast("numeric"),
        (Text, _) => (format!("{sql}::text"), "text"),
        (Boolean, _) => cast("bool"),
        (Uuid, _) => cast("uuid"),
        (Date, _) => cast("date"),
        (DateTime | Instant, _) => cast("timestamptz"),
    }
}

/// The type that holds all of `values` and compares with a column of `cast`.
fn cast_for<'a>(cast: &'a str, values: &[&Scalar]) -> &'a str {
    let is_whole = |value: &&Scalar| value.to_string().parse::<i64>().is_ok();
    match cast {
        "int8" if !values.iter().all(is_whole) => "numeric",
        "date" if values.iter().any(|value| !matches!(value, Scalar::Date(_))) => "timestamptz",
        _ => cast,
    }
}

fn as_text(value: &Scalar) -> Cell<'static> {
    match value {
        Scalar::Instant(instant) => instant.moment.to_string().into(),
        other => other.to_string().into(),
    }
}

/// PostgreSQL's text cannot hold a NUL, so text with one equals none.
fn is_storable(value: &Scalar) -> bool {
    !matches!(value, Scalar::Text(text) if text.contains('\0'))
}

fn is_enum(column: &Column) -> bool {
    column.stored.stored == "enum" && column.kind == ScalarType::Text
}

/// A cast would fail on a text that is none of its labels.
fn labels(column: &Column) -> String {
    format!("SELECT label FROM unnest(enum_range(NULL::{})) label", column.stored.cast)
}

fn as_json(column: &Column) -> String {
    let sql = column.guarded();
    if column.stored.stored.starts_with('_') {
        format!("to_jsonb({sql})")
    } else {
        format!("{sql}::jsonb")
    }
}

impl Dialect for Postgres {
    fn tables(&self) -> &'static str {
        "SELECT CASE WHEN pg_table_is_visible(c.oid) AND c.relname NOT LIKE '%.%'
                     THEN c.relname::text ELSE n.nspname || '.' || c.relname END,
                CASE WHEN NOT (has_schema_privilege(n.oid, 'USAGE')
                               AND has_table_privilege(c.oid, 'SELECT'))
                     THEN 'this role may not read all of it'
                     WHEN EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')
                     THEN 'it belongs to an extension' END
         FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
         WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
           AND n.nspname <> 'information_schema' AND n.nspname NOT LIKE 'pg\\_%'
         ORDER BY 1"
    }

    fn columns(&self, table: &str, parameters: &mut Parameters) -> String {
        let table = parameters.one(self.table(table));
        format!(
            "SELECT a.attname::text,
                    CASE WHEN t.typtype = 'e' THEN 'enum'
                         ELSE COALESCE(b.typname, t.typname)::text END,
                    format_type(COALESCE(b.oid, t.oid), -1), a.attnotnull::int::text,
                    (array_position(i.indkey::int2[], a.attnum) + 1)::text, '0',
                    a.attcollation::text,
                    (SELECT (relkind = 'v')::int::text FROM pg_class WHERE oid = a.attrelid)
             FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
             LEFT JOIN pg_type b ON b.oid = t.typbasetype
             LEFT JOIN pg_index i ON i.indrelid = a.attrelid AND i.indisprimary
             WHERE a.attrelid = to_regclass(${table}) AND a.attnum > 0 AND NOT a.attisdropped
             ORDER BY a.attnum"
        )
    }

    fn foreign_keys(&self) -> &'static str {
        "WITH names AS (
             SELECT c.oid, CASE WHEN pg_table_is_visible(c.oid) AND c.relname NOT LIKE '%.%'
                                THEN c.relname::text ELSE n.nspname || '.' || c.relname END AS name
             FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
         )
         SELECT ours.name, a.names, theirs.name, b.attname::text, cardinality(k.conkey)::text
         FROM pg_constraint k
         JOIN names ours ON ours.oid = COALESCE(pg_partition_root(k.conrelid), k.conrelid)
         JOIN names theirs ON theirs.oid = COALESCE(pg_partition_root(k.confrelid), k.confrelid)
         JOIN pg_attribute b ON (b.attrelid, b.attnum) = (k.confrelid, k.confkey[1]),
         LATERAL (
             SELECT string_agg(attname, ', ' ORDER BY attnum) AS names FROM pg_attribute
             WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)
         ) a
         WHERE k.contype = 'f' GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, min(k.conkey[1])"
    }

    fn notes(&self, table: &str, parameters: &mut Parameters) -> String {
        let table = parameters.one(self.table(table));
        format!(
            "SELECT a.attname::text, col_description(a.attrelid, a.attnum), (
                 SELECT json_agg(enumlabel ORDER BY enumsortorder)::text FROM pg_enum
                 WHERE enumtypid IN (t.oid, t.typbasetype, t.typelem)
             )
             FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
             WHERE a.attrelid = to_regclass(${table}) AND a.attnum > 0
             UNION ALL SELECT NULL, obj_description(to_regclass(${table}), 'pg_class'), NULL"
        )
    }

    fn guess(&self, column: &StoredColumn, _: &[Cell]) -> Option<FieldType> {
        let element = column.stored.strip_prefix('_');
        let kind = match element.unwrap_or(&column.stored) {
            "bytea" | "tsvector" | "vector" | "geometry" | "geography" => return None,
            "money" if element.is_none() => ScalarType::Number,
            "int2" | "int4" | "int8" | "numeric" | "float4" | "float8" => ScalarType::Number,
            "bool" => ScalarType::Boolean,
            "uuid" => ScalarType::Uuid,
            "date" => ScalarType::Date,
            "timestamp" => ScalarType::DateTime,
            "timestamptz" => ScalarType::Instant,
            _ => ScalarType::Text,
        };
        Some(FieldType { kind, is_list: element.is_some() })
    }

    fn table(&self, name: &str) -> String {
        Vec::from_iter(name.splitn(2, '.').map(quoted)).join(".")
    }

    fn selected(&self, sql: &str) -> String {
        format!("({sql})::text")
    }

    fn output(&self, column: &Column) -> String {
        self.selected(&if column.is_list { as_json(column) } else { reading(column).0 })
    }

    fn term(&self, column: &Column) -> Term {
        let (sql, cast) = reading(column);
        Term { sql, cast: cast.into(), is_nullable: column.is_nullable }
    }

    fn comparable(&self, column: &Column) -> String {
        let (sql, _) = reading(column);
        if is_enum(column) { format!("{sql}::text") } else { sql }
    }

    fn recalled(&self, term: &Term, cell: &Cell, parameters: &mut Parameters) -> String {
        format!("(SELECT ${}::{})", parameters.one(cell.clone().into_owned()), term.cast)
    }

    fn compare(
        &self,
        column: &Column,
        comparison: Comparison,
        value: &Scalar,
        parameters: &mut Parameters,
    ) -> String {
        if comparison == Comparison::Equal && !is_storable(value) {
            return "FALSE".into();
        }
        let (sql, cast) = reading(column);
        let value = match (value.as_instant(), cast_for(cast, &[value])) {
            // Text cast to a time would be parsed again for every row. This the planner works out
            // once.
            (Some(instant), cast) => {
                const DAY: i64 = 86_400_000_000;
                let micros = instant.moment.as_microsecond();
                let days = parameters.one(Cell::Integer(micros.div_euclid(DAY)));
                let rest = parameters.one(Cell::Integer(micros.rem_euclid(DAY)));
                let clock = format!(
                    "timestamp 'epoch' + make_interval(days => ${days}::int, secs => \
                     ${rest}::int8 / 1e6)"
                );
                if cast == "timestamptz" {
                    format!("timezone('UTC', {clock})")
                } else {
                    format!("({clock})::{cast}")
                }
            }
            (None, _) if is_enum(column) => {
                format!(
                    "({} WHERE label::text = ${})",
                    labels(column),
                    parameters.one(as_text(value))
                )
            }
            (None, cast) => format!("${}::{cast}", parameters.one(as_text(value))),
        };
        format!("{sql} {} {value}", comparison.symbol().replace("==", "="))
    }

    fn among(&self, column: &Column, values: &[&Scalar], parameters: &mut Parameters) -> String {
        let (sql, cast) = reading(column);
        let list = parameters
            .many(values.iter().filter(|value| is_storable(value)).map(|value| as_text(value)));
        if is_enum(column) {
            return format!("{sql} IN ({} WHERE label::text = ANY (${list}))", labels(column));
        }
        format!("{sql} = ANY (${list}::{}[])", cast_for(cast, values))
    }

    fn elements(&self, list: &Column) -> (String, Column) {
        let table = format!(
            "(SELECT item #>> '{{}}' AS value FROM jsonb_path_query({}, 'strict $.**') item
              WHERE jsonb_typeof(item) <> 'array') element",
            as_json(list)
        );
        (table, Column { sql: "element.value".into(), stored: Default::default(), ..list.clone() })
    }

    fn mentions(&self, column: &Column, sought: Sought, parameters: &mut Parameters) -> String {
        let text = format!("lower({}::text COLLATE \"C\")", column.sql);
        match sought {
            Sought::Part(word) | Sought::Whole(word) | Sought::Exactly(word)
                if word.contains('\0') =>
            {
                "FALSE".into()
            }
            Sought::Exactly(part) => {
                let part = parameters.one(part.to_owned());
                format!("strpos({}::text COLLATE \"C\", ${part}) > 0", column.sql)
            }
            Sought::Whole(word) => format!("{text} = ${}", parameters.one(word.to_owned())),
            Sought::Part(word) => {
                format!("strpos({text}, ${}) > 0", parameters.one(word.to_owned()))
            }
        }
    }

    fn measure(&self, column: &Column, measure: Measure) -> (String, String) {
        let (value, cast) = reading(column);
        // Summed as they are, 4-byte floats would lose whole units.
        let exact = if cast == "float4" { format!("{value}::numeric") } else { value.clone() };
        let sql = match measure {
            Measure::Value => value,
            Measure::Count => format!("count({value})"),
            Measure::Sum => format!("COALESCE(sum({exact}), 0)"),
            Measure::Average => format!("avg({exact})"),
            Measure::Min | Measure::Max => format!("{}({value})", measure.name()),
            Measure::Day | Measure::Month | Measure::Year => {
                format!("date_trunc('{}', {value})", measure.name())
            }
        };
        (sql.clone(), self.selected(&sql))
    }

    fn parents(
        &self,
        keys: Vec<Cell<'static>>,
        from: &StoredColumn,
        (to, stored): (&str, &StoredColumn),
        parameters: &mut Parameters,
    ) -> [String; 3] {
        let is_text = |column: &StoredColumn| matches!(&*column.stored, "text" | "varchar");
        let cast = if is_text(from) || is_text(stored) { &stored.cast } else { &from.cast };
        let keys = format!("unnest(${}::{cast}[]) WITH ORDINALITY", parameters.many(keys));
        [String::new(), format!("JOIN {keys} AS parent (k, n) ON {to} = parent.k"), "TRUE".into()]
    }
}
