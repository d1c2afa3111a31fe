use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::paths::is_within;
use crate::{Allowance, Sandbox};

/// A user's home, with the gateway's files in `gateway`. A name that ends in `/` is a folder.
struct Place(tempfile::TempDir);

impl Place {
    fn with(names: &str) -> Self {
        let place = Self(tempfile::tempdir().unwrap());
        let always = "gateway/counterfoil.yaml gateway/.counterfoil/key gateway/.env .ssh/id";
        for name in names.split_whitespace().chain(always.split(' ')) {
            let path = place.home().join(name);
            fs::create_dir_all(if name.ends_with('/') { &path } else { path.parent().unwrap() })
                .unwrap();
            (!name.ends_with('/')).then(|| fs::write(path, "").unwrap());
        }
        place
    }

    fn home(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("home")
    }

    fn command(&self, line: &str) -> Command {
        Command { directory: self.home().join("gateway"), ..Command::of_line(line) }
    }

    /// What the first of `commands` can read and write in the home, as in `r:a w:b`.
    fn reach(&self, commands: &[Command]) -> String {
        let folder = self.home().join("gateway");
        let configuration = folder.join("counterfoil.yaml");
        let gateway_files = vec![configuration.clone(), folder.join(".counterfoil")];
        let user_home = Some(self.home());
        let among =
            Surroundings { commands: commands.into(), configuration, gateway_files, user_home };
        let grants = among.grants_of(&commands[0]).unwrap();
        let Confinement { read, write, .. } = among.confinement(&grants, Path::new(""), &[]);
        assert!(!is_within(&self.home(), read.iter().chain(&write)));
        let read = read.iter().filter(|path| !is_within(path, &write)).map(|path| ('r', path));
        let all = read.chain(write.iter().map(|path| ('w', path))).filter_map(|(how, path)| {
            Some(format!("{how}:{}", path.strip_prefix(self.home()).ok()?.display()))
        });
        Vec::from_iter(BTreeSet::from_iter(all)).join(" ")
    }
}

#[test]
fn a_command_gets_what_it_names() {
    let place = Place::with(
        "gateway/notes/ gateway/test/ gateway/here.db data/a.db docs/ keys/k.json .kube/config \
         top.db .config/a.json app/package.json app/dist/main.js app/lib/ loose.py tools/x.py \
         tools/y.py tools/z.csv",
    );
    let cases = [
        ("server", ""),
        ("server ./notes ~/docs", "w:docs w:gateway/notes"),
        ("server --root=notes,../docs", "w:docs w:gateway/notes"),
        ("server --out ./new --url https://a.test/docs /api/v1 name", "w:gateway/new"),
        ("server --db ~/data/a.db", "w:data"),
        ("STORE=~/data/new.jsonl server", "w:data"),
        ("server sqlite:///../data/a.db?mode=rw", "w:data"),
        ("NODE_ENV=test server", ""),
        ("DATA_DIR=test server", "w:gateway/test"),
        // A file whose folder is never inferred is granted alone.
        ("server here.db ~/top.db ~/.config/a.json", "w:.config/a.json w:gateway/here.db w:top.db"),
        ("A=. B=~ C=/ D=~/.. E=./.counterfoil/key HOME=~ server", ""),
        ("server --env-file .env", "r:gateway/.env"),
        (
            "KUBECONFIG=~/.kube/config server --credentials ~/keys/k.json",
            "r:.kube/config r:keys/k.json",
        ),
        ("server ~/.ssh/id", "r:.ssh/id"),
        ("PYTHONPATH=../app/lib:~ python3 ../loose.py", "r:app/lib r:loose.py"),
        ("node ~/app/dist/main.js ./notes", "r:app r:app/package.json w:gateway/notes"),
        ("uv --directory ~/app run server ~/docs", "r:app r:app/package.json w:docs"),
        ("sh -c 'cd ~/app && exec node dist/main.js ~/docs'", "r:app r:app/package.json w:docs"),
        ("uv --directory ~/app run server ~/app/lib", "r:app r:app/package.json w:app/lib"),
        // Its code stays read-only in a folder that it writes to.
        ("python3 ../tools/x.py ../tools/z.csv", "r:tools w:tools/z.csv"),
    ];
    for (line, expected) in cases {
        assert_eq!(place.reach(&[place.command(line)]), expected, "{line}");
    }
}

#[test]
fn a_script_beside_the_configuration_reads_all_but_the_gateways_files() {
    let place = Place::with(
        "gateway/server.py gateway/lib/a.py gateway/.git/ gateway/.counterfoil.yaml.swp",
    );
    let reach = place.reach(&[place.command("python3 server.py")]);
    assert_eq!(reach, "r:gateway/lib r:gateway/server.py");
}

#[test]
fn a_toolchain_is_read_without_what_lies_beside_it() {
    let place = Place::with(
        ".cargo/bin/a .cargo/credentials.toml .local/bin/a .local/lib/ .local/share/keyrings/ \
         bin/a lib/ .cache/ms-playwright/chromium-1/ .cache/ms-playwright/mcp-chromium-1/",
    );
    let home = place.home();
    let path =
        [".cargo/bin", ".local/bin", "bin", ""].map(|one| home.join(one).display().to_string());
    assert_eq!(
        place.reach(&[place.command(&format!("PATH={} server", path.join(":")))]),
        "r:.cache/ms-playwright/chromium-1 r:.cargo/bin r:.local/bin r:.local/lib r:bin"
    );
}

#[test]
fn a_link_that_any_server_could_have_made_grants_nothing() {
    let place = Place::with("shared/ docs/");
    symlink(place.home().join(".ssh"), place.home().join("shared/sub")).unwrap();
    symlink(place.home().join("docs"), place.home().join("gateway/docs")).unwrap();
    let [reader, writer] =
        ["server ~/shared/sub ./docs", "other ~/shared"].map(|one| place.command(one));
    assert_eq!(place.reach(&[reader, writer]), "w:docs");
}

#[test]
fn only_sees_gateway_files_grants_them() {
    let place = Place::with("gateway/notes/ docs/");
    let with = |line, allowance| Command { sandbox: Sandbox::On(allowance), ..place.command(line) };
    let stated = Allowance { read: vec![place.home().join("gateway")], ..Allowance::default() };
    assert_eq!(place.reach(&[with("server", stated)]), "r:gateway/notes");
    let seeing = Allowance { sees_gateway_files: true, ..Allowance::default() };
    assert_eq!(place.reach(&[with("server .", seeing.clone())]), "w:gateway");
    assert_eq!(place.reach(&[with("server ~/docs", seeing)]), "w:docs");
}

#[test]
fn settings_that_any_server_could_have_written_are_not_carried_over() {
    let place = Place::with("repo/ own/");
    fs::write(place.home().join("gateway/.counterfoil/key"), "precious").unwrap();
    symlink(place.home().join("gateway/.counterfoil/key"), place.home().join("repo/.npmrc"))
        .unwrap();
    fs::write(place.home().join("own/.npmrc"), "registry=mirror").unwrap();
    let carried = |directory: &str, line| {
        let command = Command { directory: place.home().join(directory), ..Command::of_line(line) };
        let among = Surroundings { commands: vec![command.clone()], ..Surroundings::default() };
        String::from_iter(
            among.grants_of(&command).unwrap().settings.into_iter().map(|(_, text)| text),
        )
    };
    assert_eq!(carried("own", "server"), "registry=mirror");
    assert_eq!(carried("own", "server ."), "");
    assert_eq!(carried("repo", "server ."), "");
}
