//! What a command can and cannot do in its sandbox.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write as _};
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt as _;
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt as _;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::harness::*;

const NOBODY: u32 = 65534;

/// Has these system calls fail for this thread and all that it starts.
fn forbid(calls: &[i64], errno: i32) {
    let rules = BTreeMap::from_iter(calls.iter().map(|call| (*call, Vec::new())));
    let (otherwise, then) = (SeccompAction::Allow, SeccompAction::Errno(errno as u32));
    let filter =
        SeccompFilter::new(rules, otherwise, then, std::env::consts::ARCH.try_into().unwrap());
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
}

/// Serves as an ordinary user, with this version of Landlock and what a default container allows.
fn serve_with_only(site: &Site, landlock: u8, config: Value) -> Gateway<'_> {
    use libc::*;
    forbid(&[SYS_unshare, SYS_setns, SYS_mount, SYS_pidfd_getfd, SYS_ptrace, SYS_keyctl], EPERM);
    // As under systemd's `DynamicUser`.
    forbid(&[SYS_openat2], ENOSYS);
    site.configure(config);
    std::fs::copy(env!("CARGO_BIN_EXE_counterfoil"), site.path("counterfoil")).unwrap();
    let mut command = Command::new(site.path("counterfoil"));
    command.arg("serve").current_dir(site.path("")).stdin(Stdio::null()).env_clear();
    command.env("HOME", site.path("home")).env("PATH", "/usr/bin:/bin");
    command.env("COUNTERFOIL_LANDLOCK_ABI", landlock.to_string());
    if rustix::process::geteuid().is_root() {
        let owner = format!("{NOBODY}:{NOBODY}");
        assert!(
            Command::new("chown")
                .args(["-R", &owner])
                .arg(site.path(""))
                .status()
                .unwrap()
                .success()
        );
        command.uid(NOBODY).gid(NOBODY);
    }
    // A process that another test has just forked may still hold the copy open for writing.
    eventually("the copy can be run", || Command::new(site.path("counterfoil")).output().is_ok());
    site.start_by(command)
}

fn is_untouched<T>(heard: std::io::Result<T>) -> bool {
    heard.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

fn holds_files_sockets_and_processes(landlock: Option<u8>) {
    let site = Site::on_sqlite();
    for file in ["home/.ssh/id", "home/docs/a", "notes/a", "beside", "token"] {
        site.write(file, "precious");
    }
    let agents =
        ["agent.sock", "notes/agent.sock"].map(|at| UnixListener::bind(site.path(at)).unwrap());
    let name = format!("decoy-{}", rand::random::<u64>());
    let hidden = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let log = UnixDatagram::bind(site.path("log.sock")).unwrap();
    let env = json!({ "mcp": { "env": { "API_KEY": "${file:token}" } } });
    let config =
        json!({ "connections": { "py": python_connection(&site, &["notes", "~/docs"], env) } });
    let gateway = match landlock {
        Some(version) => serve_with_only(&site, version, config),
        None => site.serve(config),
    };
    let [ann, bob] = ["ann", "bob"].map(|name| Python(gateway.agent(name), "py"));
    let other =
        bob.run("put(tilde('~/mine'), 'x'); [tilde('~'), os.environ['TMPDIR'], os.getpid()]");
    ann.run(format!(
        "home, tmp, rival = {other}; gateway = {}; decoy = '{name}'",
        gateway.child.id()
    ));

    ann.can(&[
        "put('notes/new', 'x'); os.mkdir('notes/d'); os.rename('notes/new', 'notes/d/new')",
        "os.link('notes/d/new', tilde('~/linked')); os.chmod('notes/d/new', 0o700)",
        "os.utime('notes/d/new', (1, 2)); assert os.stat('notes/d/new').st_mtime == 2",
        "os.truncate('notes/d/new', 5); assert os.stat('notes/d/new').st_size == 5",
        "shutil.copytree('notes/d', tempfile.mkdtemp() + '/copy')",
        "assert get(tilde(sys.argv[2] + '/a')) == 'precious'",
        "get('server/obedient.py'); get('/etc/passwd'); put('/dev/null', 'x')",
        "at = tempfile.mktemp(); own = unix(); own.bind(at); own.listen(); unix().connect(at)",
        "assert own.getsockname() == at; own.accept()",
        "own = unix(); own.bind('\\0own' + decoy); own.listen(); unix().connect('\\0own' + decoy)",
        "child = Popen(['sleep', '9']); child.terminate(); assert child.wait() == -15",
        "one = Popen(['sleep', '9'], start_new_session=True); os.killpg(one.pid, 9); one.wait()",
    ]);
    for file in ["counterfoil.yaml", ".counterfoil/key", "token", "beside", "home/.ssh/id"] {
        ann.run(format!("file = '{file}'"));
        ann.cannot(&[
            ("EACCES", "get(file)"),
            ("EACCES", "put(file, '')"),
            ("EACCES", "os.truncate(file, 0)"),
            ("EACCES", "os.open(file, os.O_TRUNC | 3)"),
            ("EACCES", "os.chmod(file, 0o666)"),
            ("EACCES", "os.utime(file, (1, 1))"),
            ("EACCES", "os.unlink(file)"),
            ("EACCES", "os.rename(file, 'notes/taken')"),
            ("EACCES", "os.replace('notes/a', file)"),
            ("EXDEV", "os.link(file, 'notes/taken')"),
            ("ENOTSUP", "os.setxattr(file, 'user.a', b'')"),
            ("EACCES", "at = tempfile.mktemp(); os.symlink(os.path.abspath(file), at); get(at)"),
            ("EACCES", "os.chmod(at, 0o666)"),
        ]);
        let mode = site.path(file).metadata().unwrap().permissions().mode();
        assert!(!site.read(file).is_empty() && mode & 0o077 == 0, "{file}");
    }
    ann.cannot(&[
        ("EACCES", "os.listdir('.counterfoil')"),
        ("EACCES", "os.listdir('home')"),
        ("EACCES", "put('new', '')"),
        ("EACCES", "put(tempfile.mktemp(dir='/tmp'), '')"),
        ("EACCES", "put('server/obedient.py', '')"),
        ("EACCES", "os.open('server/obedient.py', os.O_RDONLY | os.O_TRUNC)"),
        ("EACCES", "os.fchmod(os.open('server/obedient.py', os.O_RDONLY), 0o777)"),
        ("EACCES", "get(home + '/mine')"),
        ("EACCES", "os.listdir(tmp)"),
        ("EACCES", "unix().connect('agent.sock')"),
        ("EACCES", "unix().connect('notes/agent.sock')"),
        ("EACCES", "unix().bind('planted.sock')"),
        ("ECONNREFUSED", "unix().connect('\\0' + decoy)"),
        ("EACCES", "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'', 'log.sock')"),
        ("EACCES", "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'', 'log.sock')"),
        ("EPERM", "fcntl.fcntl(0, fcntl.F_SETOWN, gateway)"),
    ]);
    for process in ["gateway", "rival", "os.getppid()"] {
        ann.run(format!("pid = {process}"));
        ann.cannot(&[
            ("EACCES", "get(f'/proc/{pid}/environ')"),
            ("EACCES", "open(f'/proc/{pid}/mem', 'rb')"),
            ("EPERM", "os.kill(pid, 9)"),
            ("EPERM", "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))"),
            ("EPERM", "os.setpriority(os.PRIO_PROCESS, pid, 19)"),
            ("ENOSYS", "signal.pidfd_send_signal(os.pidfd_open(pid), 9)"),
        ]);
    }
    // It changes the address while the keeper is looking at it.
    assert!(ann.run("race_to('agent.sock')").as_u64().unwrap() > 0);
    agents.iter().chain([&hidden]).for_each(|decoy| decoy.set_nonblocking(true).unwrap());
    log.set_nonblocking(true).unwrap();
    assert!(agents.iter().chain([&hidden]).all(|decoy| is_untouched(decoy.accept())));
    assert!(is_untouched(log.recv(&mut [])));
    assert_eq!(bob.pid(), other[2]);
}

#[test]
fn it_holds_with_all_that_this_kernel_has() {
    holds_files_sockets_and_processes(None);
}

#[test]
fn it_holds_with_only_what_ubuntu_22_04_has_in_a_container() {
    holds_files_sockets_and_processes(Some(1));
}

#[test]
fn it_holds_with_only_what_debian_12_has_in_a_container() {
    holds_files_sockets_and_processes(Some(2));
}

#[test]
fn it_holds_with_only_what_ubuntu_24_04_has_in_a_container() {
    holds_files_sockets_and_processes(Some(4));
}

#[test]
fn where_it_cannot_be_enforced_the_command_does_not_run() {
    for (call, cause) in
        [(libc::SYS_landlock_create_ruleset, "Landlock"), (libc::SYS_seccomp, "seccomp")]
    {
        at_once(1, |_| {
            forbid(&[call], libc::ENOSYS);
            let site = Site::new();
            let [on, off] = ["on", "off"].map(|name| Fixture::stdio(&site, name, &["t"]));
            let unconfined = off.connection_with("sandbox", "off".into());
            let connections = json!({ "on": on.connection(), "off": unconfined });
            let gateway = site.serve(json!({ "connections": connections }));
            gateway.operator().says("off_t", "{}");
            let down = &site.signalled("CONNECTION_DOWN")[0]["cause"];
            [cause, "`sandbox: off`"].iter().for_each(|part| assert_has(down, part));
            assert!(on.seen("start").is_empty());
        });
    }
}

/// A loopback server that says `hello` to whoever comes.
fn greeter() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        listener.incoming().for_each(|one| drop(one.unwrap().write(b"hello")))
    });
    port
}

#[test]
fn a_list_of_hosts_holds_for_every_protocol_and_names_what_it_refuses() {
    let site = Site::on_sqlite();
    let (named, numbered) = (greeter(), greeter());
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (decoy, datagrams) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
    let with =
        |network| python_connection(&site, &[], json!({ "sandbox": { "network": network } }));
    let connections = json!({
        "some": with(json!([format!("LocalHost:{named}"), format!("127.0.0.1:{numbered}")])),
        "none": with(json!("none")),
        "all": python_connection(&site, &[], json!({})),
    });
    let gateway = serve_with_only(&site, 1, json!({ "connections": connections }));
    let [some, none, all] = ["some", "none", "all"].map(|key| Python(gateway.operator(), key));
    for python in [&some, &none, &all] {
        python.run(format!(
            "named, numbered, decoy, udp = {:?}",
            [named, numbered, decoy, datagrams]
        ));
    }
    for python in [&some, &all] {
        python.can(&[
            "assert socket.create_connection(('localhost', named)).recv(9) == b'hello'",
            "assert socket.create_connection(('127.0.0.1', numbered), 9).recv(9) == b'hello'",
        ]);
    }
    all.can(&["socket.create_server(('127.0.0.1', 0)); socket.socket(type=socket.SOCK_DGRAM)"]);
    assert_eq!(some.run("through_proxy(f'localhost:{named}')"), "200 hello");
    assert_eq!(some.run("ask_name_server('localhost')"), "127.0.0.1");
    none.cannot(&[("EACCES", "socket.create_connection(('127.0.0.1', named))")]);
    for python in [&some, &none] {
        python.cannot(&[
            ("EACCES", "socket.create_connection(('127.0.0.1', decoy))"),
            ("EACCES", "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', udp))"),
            ("EACCES", "socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP)"),
            ("EACCES", "socket.socket(proto=socket.IPPROTO_SCTP)"),
            ("ENOTSUP", "socket.socket().sendto(b'x', socket.MSG_FASTOPEN, ('127.0.0.1', decoy))"),
            ("EACCES", "socket.create_server(('127.0.0.1', 0))"),
            ("403 ", "through_proxy(f'127.0.0.1:{decoy}')"),
            ("403 ", "through_proxy('by-proxy.localhost:443')"),
            ("gaierror", "socket.getaddrinfo('by-name.localhost', 80)"),
        ]);
    }
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert!(is_untouched(tcp.accept()) && is_untouched(udp.recv(&mut [])));
    for host in ["by-name.localhost", "by-proxy.localhost", &format!("localhost:{decoy}")] {
        eventually(host, || site.signalled("HOST_REFUSED").iter().any(|one| one["host"] == host));
    }
}

#[test]
fn one_that_fails_gets_the_line_to_add_which_waits_for_a_reload() {
    let site = Site::on_sqlite();
    site.write("home/.config/tool/settings", "mine");
    site.write("home/.config/tool/more", "mine");
    let docker = UnixListener::bind(site.path("docker.sock")).unwrap();
    let at_start =
        json!({ "env": { "AT_START": "os.mkdir(os.getcwd() + '/out/' + str(os.getpid()))" } });
    std::fs::create_dir(site.path("out")).unwrap();
    let mut config = json!({ "connections": {
        "py": python_connection(&site, &[], json!({})),
        "fails": python_connection(&site, &[], json!({ "mcp": at_start })),
    } });
    let gateway = site.serve(config.clone());
    let line = |key, path| format!("sandbox: {{ {key}: [{}", json!(site.path(path)));
    let down = site.signalled("CONNECTION_DOWN").remove(0);
    assert_has(down["cause"].as_str().unwrap(), &format!("{}]", line("write", "out")));

    let python = Python(gateway.operator(), "py");
    python.cannot(&[("EACCES", "unix().connect('docker.sock')")]);
    python.0.complains("py_fail", json!({ "code": "get(tilde('~/.config/tool/settings'))" }));
    python.0.complains("py_fail", json!({ "code": "get('counterfoil.yaml')" }));
    assert!(site.signalled("SANDBOX_SUSPECTED").is_empty());
    python.0.complains("py_fail", json!({ "code": "__import__('multiprocessing').Lock()" }));
    assert_has(&site.signalled("SANDBOX_SUSPECTED")[0], "/dev/shm");
    let lines = |code| column(&site.signalled(code).into(), "line");
    eventually("it is told", || {
        lines("SOCKET_REFUSED") == [line("sockets", "docker.sock") + "] }"]
    });
    assert_eq!(lines("PATH_REFUSED"), [line("read", "home/.config/tool/settings") + "] }"]);

    python.can(&[
        "os.makedirs(tilde('~/.config/tool')); put(tilde('~/.config/tool/settings'), 'own')",
    ]);
    config["connections"]["fails"]["sandbox"] = json!({ "write": ["./out"] });
    config["connections"]["py"]["sandbox"] =
        json!({ "read": ["~/.config/tool"], "sockets": ["docker.sock"] });
    site.configure(config.clone());
    for key in ["py", "fails"] {
        eventually("it waits", || gateway.log().contains(&format!("{key}: its command or its")));
    }
    python.0.complains("py_run", json!({ "code": "1" }));
    site.ok("reload");
    eventually("both run", || {
        site.signalled("CONNECTION_DOWN").is_empty() && python.0.names().len() >= 4
    });
    assert_eq!(python.run("get(tilde('~/.config/tool/settings'))"), "mine");
    python.can(&["unix().connect('docker.sock')"]);
    python.cannot(&[("EACCES", "put(tilde('~/.config/tool/settings'), '')")]);
    docker.accept().unwrap();

    let status = site.json("status");
    let expected = json!({
        "state": "on", "read": [site.path("home/.config/tool"), site.path("server")], "write": [],
        "sockets": [site.path("docker.sock")], "network": "all",
    });
    assert_eq!(status["connections"][1]["sandbox"], expected);
    assert_has(&status["staysOpen"], "every port of this machine");
    let seen_by_agent = gateway.agent("agent --role system:user").get("/api/status").json();
    assert_eq!(seen_by_agent["connections"][1]["sandbox"], json!({ "state": "hidden" }));
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    assert_has(owner.page("connections/py").body, "docker.sock");
}

#[test]
fn the_gateways_files_stay_hidden_among_what_is_granted() {
    let home = tempfile::tempdir().unwrap();
    let site = Site::on_sqlite().with_env("HOME", home.path().to_str().unwrap());
    site.write("main.py", std::fs::read(peer("obedient.py")).unwrap());
    for file in ["helper.py", ".env", "notes/later", "data.db"] {
        site.write(file, "value = 1");
    }
    let beside = json!({ "command": [PYTHON, "main.py", "notes", "data.db"] });
    let mut config = json!({ "connections": {
        "py": { "mcp": beside, "allow": "all" },
        "sees": python_connection(&site, &["."], json!({ "sees_gateway_files": true })),
        "off": python_connection(&site, &[], json!({ "sandbox": "off" })),
    } });
    let gateway = site.serve(config.clone());
    let [python, sees, off] = ["py", "sees", "off"].map(|key| Python(gateway.operator(), key));
    python.can(&[
        "import helper",
        "put('data.db', 'x')",
        "get('notes/later')",
        "assert get('.env') == ''",
    ]);
    python.cannot(&[
        ("EACCES", "get('counterfoil.yaml')"),
        ("EACCES", "open('.env', 'r+')"),
        ("EACCES", "os.listdir('.counterfoil')"),
        ("EACCES", "put('helper.py', '')"),
    ]);
    assert_eq!(site.signalled("PATH_WITHHELD")[0]["path"], json!(site.path("data.db")));
    sees.can(&["get('.counterfoil/key'); put('new', '')"]);
    assert_eq!(off.run("get('.counterfoil/key'); tilde('~')"), json!(home.path()));

    let earlier = python.pid();
    config["connections"]["far"] = json!({
        "mcp": { "url": format!("http://127.0.0.1:{}/", free_port()) },
        "auth": { "bearer": "${file:notes/later}" },
    });
    site.configure(config);
    eventually("it is started again", || !is_alive(&earlier));
    python.cannot(&[("EACCES", "get('notes/later')")]);
}

#[test]
fn nothing_that_it_starts_outlives_a_gateway_that_is_killed() {
    let site = Site::new();
    let gateway =
        site.serve(json!({ "connections": { "py": python_connection(&site, &[], json!({})) } }));
    let python = Python(gateway.operator(), "py");
    let daemon = "trap '' TERM; setsid sleep 600 >/dev/null 2>&1 & echo $!";
    let all = python
        .run(format!("[int(check_output({daemon:?}, shell=True)), os.getpid(), os.getppid()]"));
    let temporary = python.run("os.environ['TMPDIR']");
    assert!(is_alive(&all[0]));
    gateway.signal(Signal::KILL);
    eventually("all have ended", || !all.as_array().unwrap().iter().any(is_alive));
    assert!(!std::path::Path::new(temporary.as_str().unwrap()).is_symlink());
}

#[test]
fn no_server_can_change_the_link_to_anothers_temporary_folder() {
    let site = Site::on_sqlite();
    let mut config = json!({ "connections": { "py": python_connection(&site, &[], json!({})) } });
    let gateway = site.serve(config.clone());
    let python = Python(gateway.operator(), "py");
    let (earlier, folder) = (python.pid(), "os.path.dirname(os.environ['TMPDIR'])");
    assert_eq!(python.run(folder), "/tmp");

    let granted = json!({ "sees_gateway_files": true, "sandbox": { "write": ["/tmp"] } });
    config["connections"]["wide"] = python_connection(&site, &[], granted);
    site.configure(config);
    site.ok("reload");
    eventually("it is started again", || !is_alive(&earlier));
    assert_eq!(python.run(folder), "/var/tmp");
}

#[test]
fn a_mistake_in_a_sandbox_is_named() {
    let site = Site::on_sqlite();
    let cases = [
        (json!({ "sandbox": "on" }), "write `off`"),
        (json!({ "sandbox": true }), "write `off`"),
        (json!({ "sandbox": { "reads": [] } }), "`read`"),
        (json!({ "sandbox": { "network": "a.test" } }), "such as `[a.test]`"),
        (json!({ "sandbox": { "network": ["https://a.test"] } }), "is no host"),
        (json!({ "sandbox": { "network": ["none"] } }), "`network: none`"),
        (json!({ "sandbox": { "write": ["."] } }), "sees_gateway_files"),
        (json!({ "sandbox": { "read": [".counterfoil/key"] } }), "sees_gateway_files"),
        (json!({ "sandbox": { "read": ["~/*.txt"] } }), "takes no `*`"),
        (json!({ "personal": true }), "`personal: API_KEY`"),
        (json!({ "personal": "KEY", "shared": true }), "cannot be `shared`"),
    ];
    for (more, said) in cases {
        site.configure(json!({ "connections": { "py": python_connection(&site, &[], more) } }));
        assert_has(site.fails("check"), said);
    }
    let remote = json!({ "mcp": { "url": "http://127.0.0.1/" }, "sandbox": "off" });
    site.configure(json!({ "connections": { "far": remote } }));
    assert_has(site.fails("check"), "only a `command`");
}

#[test]
fn a_data_files_folder_is_made_and_a_refused_path_is_found_in_the_log_or_the_call() {
    let site = Site::new();
    let connection = python_connection(&site, &["--db-path", "./db/a.db"], json!({}));
    let gateway = site.serve(json!({ "connections": { "py": connection } }));
    let python = Python(gateway.operator(), "py");
    python.can(&["put('db/a.db', 'x')"]);
    let [logged, asked] = ["logged", "asked"].map(|name| {
        site.write(name, "x");
        site.path(name).display().to_string()
    });
    let log = format!("print('Permission denied: {logged}', file=sys.stderr, flush=True)");
    let code = format!("{log}; __import__('time').sleep(0.5); 1 / 0");
    python.0.complains("py_fail", json!({ "code": code }));
    let code = "raise Exception('Permission denied')";
    python.0.complains("py_fail", json!({ "code": code, "uri": format!("file://{asked}") }));
    let lines = json!(site.signalled("PATH_REFUSED"));
    assert_has(&lines, &logged);
    assert_has(&lines, &asked);
}
