//! The server that does whatever it is told: `tests/peers/obedient.py`.

use super::*;

/// One that any user can run.
pub const PYTHON: &str = "/usr/bin/python3";

/// Its entry under `connections`, with `more` keys. The script is in the site's folder `server`.
pub fn python_connection(site: &Site, arguments: &[&str], mut more: Value) -> Value {
    site.write("server/obedient.py", std::fs::read(peer("obedient.py")).unwrap());
    more["mcp"]["command"] = json!([&[PYTHON, "server/obedient.py"], arguments].concat());
    more["allow"] = "all".into();
    more
}

/// A caller at one such connection.
pub struct Python(pub Agent, pub &'static str);

impl Python {
    /// The value of the last of these statements, or the name of the error that stopped them.
    #[track_caller]
    pub fn run(&self, code: impl AsRef<str>) -> Value {
        let said = self.0.says(&format!("{}_run", self.1), json!({ "code": code.as_ref() }));
        serde_json::from_str(&said).unwrap()
    }

    #[track_caller]
    pub fn can(&self, attempts: &[&str]) {
        for code in attempts {
            assert_eq!(self.run(format!("{code}\n'done'")), "done", "{code}");
        }
    }

    /// Each is to fail with the error that stands before it.
    #[track_caller]
    pub fn cannot(&self, attempts: &[(&str, &str)]) {
        for (error, code) in attempts {
            assert_eq!(self.run(code), *error, "{code}");
        }
    }

    pub fn pid(&self) -> Value {
        self.run("os.getpid()")
    }
}
