//! The only functions, operators, types and collations that a query may name.
//!
//! None of them reads a catalog, a file or a setting, takes a lock, waits, or runs a text as SQL.

use super::Engine;

/// Separated by spaces. A `+` stands for a space within one.
#[derive(Clone, Copy)]
pub struct Words(&'static str);

impl Words {
    pub fn all(self) -> impl Iterator<Item = &'static str> + Clone {
        self.0.split_whitespace()
    }

    /// As it is spelt here.
    pub fn find(self, word: &str) -> Option<&'static str> {
        self.all().find(|known| known.eq_ignore_ascii_case(word))
    }
}

pub struct Vocabulary {
    /// Of the same arguments they give the same value throughout a query.
    pub scalars: Words,
    /// Aggregates, functions of windows, and whatever else is not like those above.
    pub others: Words,
    /// Part of the grammar, and so in no schema. They are written with arguments or without.
    pub keywords: Words,
    pub operators: Words,
    pub types: Words,
    pub collations: Words,
    /// What can stand in `FROM`, each with its columns. One with none has a column of its own name.
    pub tables: &'static [(Words, Words)],
}

/// Of `EXTRACT` and `INTERVAL`.
pub const UNITS: Words = Words(
    "century day decade dow doy epoch hour isodow isoyear julian microseconds millennium \
     milliseconds minute month quarter second timezone week year \
     days hours minutes months seconds weeks years",
);

/// Of `make_interval`.
pub const ARGUMENT_NAMES: Words = Words("years months weeks days hours mins secs");

/// They give one of the values that they are given.
pub const CHOOSERS: Words = Words(
    "any_value coalesce first_value greatest ifnull lag last_value lead least max min nth_value \
     nullif",
);

/// SQLite cannot stop within one of these, whose time is the product of two lengths.
pub const SEARCHERS: Words = Words("glob instr like ltrim replace rtrim trim");

const POSTGRES: Vocabulary = Vocabulary {
    scalars: Words(
        "abs acos age array_append array_cat array_length array_lower array_ndims \
         array_position array_positions array_prepend array_remove array_replace array_to_json \
         array_to_string array_upper ascii asin atan atan2 btrim cardinality cbrt ceil ceiling \
         char_length character_length chr concat concat_ws cos cot date date_bin date_part \
         date_trunc daterange degrees div exp floor format gcd initcap isfinite \
         json_array_length json_build_array json_build_object json_extract_path \
         json_extract_path_text json_typeof jsonb_array_length jsonb_build_array \
         jsonb_build_object jsonb_extract_path jsonb_extract_path_text jsonb_path_exists \
         jsonb_path_query_array jsonb_path_query_first jsonb_strip_nulls jsonb_typeof \
         justify_days justify_hours justify_interval lcm left length ln log log10 lower lpad \
         ltrim make_date make_interval make_time make_timestamp make_timestamptz md5 mod now \
         num_nonnulls num_nulls numrange octet_length overlay pi pow power radians regexp_count \
         regexp_instr regexp_like regexp_match regexp_replace regexp_split_to_array \
         regexp_substr repeat replace reverse right round rpad rtrim scale sign sin split_part \
         sqrt starts_with string_to_array strpos substr substring tan timezone to_char to_date \
         to_hex to_json to_jsonb to_number to_timestamp translate trim_scale trunc tsrange \
         tstzrange upper width_bucket",
    ),
    others: Words(
        "any_value array_agg avg bit_and bit_or bool_and bool_or corr count covar_pop \
         covar_samp cume_dist dense_rank every first_value json_agg json_object_agg jsonb_agg \
         jsonb_object_agg lag last_value lead max min mode nth_value ntile percent_rank \
         percentile_cont percentile_disc random rank regr_count regr_intercept regr_r2 \
         regr_slope row_number stddev stddev_pop stddev_samp string_agg sum var_pop var_samp \
         variance",
    ),
    keywords: Words(
        "array coalesce current_date current_time current_timestamp greatest grouping least \
         localtime localtimestamp nullif row",
    ),
    operators: Words(
        "+ - * / % ^ || = <> < <= > >= AND OR NOT & | # << >> ~ ~* !~ !~* ^@ -> ->> #> #>> @> \
         <@ && ? ?& ?| OVERLAPS",
    ),
    types: Words(
        "bigint bool boolean char character character+varying date decimal double+precision \
         float float4 float8 int int2 int4 int8 integer interval json jsonb numeric real \
         smallint text time timestamp timestamp+with+time+zone timestamp+without+time+zone \
         timestamptz uuid varchar",
    ),
    collations: Words("C POSIX default ucs_basic und-x-icu"),
    tables: &[
        (Words("generate_series regexp_split_to_table string_to_table unnest"), Words("")),
        (Words("generate_subscripts json_object_keys jsonb_object_keys regexp_matches"), Words("")),
        (Words("json_array_elements json_array_elements_text"), Words("value")),
        (Words("jsonb_array_elements jsonb_array_elements_text"), Words("value")),
        (Words("json_each json_each_text jsonb_each jsonb_each_text"), Words("key value")),
    ],
};

const SQLITE: Vocabulary = Vocabulary {
    scalars: Words(
        "abs ceil ceiling char coalesce concat concat_ws date datetime exp floor format glob \
         hex if ifnull iif instr json json_array json_array_length json_extract json_object \
         json_quote json_type json_valid julianday length like ln log log10 log2 lower ltrim \
         mod nullif octet_length pow power printf quote replace round rtrim sign sqrt strftime \
         substr substring time timediff trim trunc typeof unicode unixepoch upper",
    ),
    others: Words(
        "avg count cume_dist dense_rank first_value group_concat json_group_array \
         json_group_object lag last_value lead max min nth_value ntile percent_rank random rank \
         row_number string_agg sum total",
    ),
    keywords: Words("current_date current_time current_timestamp"),
    operators: Words("+ - * / % || = <> < <= > >= AND OR NOT & | << >> ~ -> ->> IS IS+NOT GLOB"),
    types: Words("bigint char decimal double float int integer numeric real text varchar"),
    collations: Words("BINARY NOCASE RTRIM"),
    tables: &[(Words("json_each json_tree"), Words("key value type atom id parent fullkey path"))],
};

impl Engine {
    pub fn vocabulary(self) -> &'static Vocabulary {
        match self {
            Self::Postgres => &POSTGRES,
            Self::Sqlite => &SQLITE,
        }
    }
}
