//! Which system calls are refused, and which are passed to the keeper.

use libc::*;

use self::Action::{Allow, Ask, Fail, Pretend};

/// The last call that this table knows of. Later ones, and those of the x32 ABI, do not exist here.
const LAST_KNOWN: c_long = SYS_fchmodat2;
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;

const SOCKET_TYPE: c_int = 0xF;
const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: c_int = 0x8901;
const SIOCSPGRP: c_int = 0x8902;

#[derive(Clone, Copy)]
pub struct Needs {
    /// Whether it has a list of hosts.
    pub is_gated: bool,
    /// Whether the keeper must move its files between folders, and list folders, for it.
    pub moves: bool,
    pub listings: bool,
    /// Whether some files are to seem empty.
    pub blanks: bool,
}

#[derive(Clone, Copy)]
enum Action {
    Allow,
    Ask,
    Fail(c_int),
    /// It succeeds, and nothing is done.
    Pretend,
}

/// Holds if these bits of an argument's lower half have this value.
#[derive(Clone, Copy)]
struct Test {
    argument: u32,
    mask: c_int,
    value: c_int,
}

fn is(argument: u32, value: c_int) -> Test {
    Test { argument, mask: !0, value }
}

fn has(argument: u32, flag: c_int) -> Test {
    Test { argument, mask: flag, value: flag }
}

fn of_type(value: c_int) -> Test {
    Test { argument: 1, mask: SOCKET_TYPE, value }
}

/// The first rule that fits a call decides it.
struct Program(Vec<sock_filter>);

pub fn program(needs: Needs) -> Vec<sock_filter> {
    let mut program = Program::new();
    program.files(needs);
    program.sockets(needs);
    program.processes();
    program.ways_round();
    program.finish()
}

impl Program {
    fn files(&mut self, needs: Needs) {
        // Before its third version Landlock lets a file be emptied that is not opened for writing.
        self.opening(SYS_openat, 2, needs);
        self.always(&[SYS_truncate], Ask);
        // Landlock has no say in a file's mode, times, owner or attributes.
        self.always(&[SYS_fchmod, SYS_fchmodat, SYS_utimensat], Ask);
        self.always(&[SYS_fchmodat2, SYS_openat2], Fail(ENOSYS));
        self.always(&[SYS_fchown, SYS_fchownat], Pretend);
        self.always(&[SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr], Fail(ENOTSUP));
        self.always(&[SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr], Fail(ENOTSUP));
        let moving = if needs.moves { Ask } else { Allow };
        self.always(&[SYS_renameat, SYS_renameat2, SYS_linkat], moving);
        #[cfg(target_arch = "x86_64")]
        {
            self.opening(SYS_open, 1, needs);
            self.always(&[SYS_chmod], Ask);
            self.always(&[SYS_utime, SYS_utimes, SYS_futimesat], Fail(EPERM));
            self.always(&[SYS_chown, SYS_lchown], Pretend);
            self.always(&[SYS_rename, SYS_link], moving);
        }
    }

    fn opening(&mut self, call: c_long, flags: u32, needs: Needs) {
        const FOR_NOTHING: c_int = O_WRONLY | O_RDWR;
        let empties_unwritten =
            Test { argument: flags, mask: FOR_NOTHING | O_TRUNC, value: O_TRUNC };
        self.rule(call, &[empties_unwritten], Fail(EACCES));
        self.rule(call, &[has(flags, FOR_NOTHING)], Fail(EACCES));
        if needs.listings {
            self.rule(call, &[has(flags, O_DIRECTORY)], Ask);
        }
        if needs.blanks {
            let mask = FOR_NOTHING | O_DIRECTORY;
            self.rule(call, &[Test { argument: flags, mask, value: O_RDONLY }], Ask);
        }
    }

    /// A command never holds a Unix socket that could still be pointed at an address. So whatever
    /// it does to race the keeper, a `connect` that is let through reaches none.
    fn sockets(&mut self, Needs { is_gated, .. }: Needs) {
        self.rule(SYS_socket, &[is(0, AF_UNIX), of_type(SOCK_STREAM)], Ask);
        self.rule(SYS_socketpair, &[is(0, AF_UNIX), of_type(SOCK_STREAM)], Allow);
        self.rule(SYS_socketpair, &[is(0, AF_UNIX), of_type(SOCK_SEQPACKET)], Allow);
        for protocol in [NETLINK_ROUTE, NETLINK_KOBJECT_UEVENT] {
            self.rule(SYS_socket, &[is(0, AF_NETLINK), is(2, protocol)], Allow);
        }
        for family in [AF_INET, AF_INET6] {
            for protocol in [IPPROTO_IP, IPPROTO_TCP] {
                let is_tcp = [is(0, family), of_type(SOCK_STREAM), is(2, protocol)];
                self.rule(SYS_socket, &is_tcp, Allow);
            }
            self.rule(SYS_socket, &[is(0, family)], if is_gated { Fail(EACCES) } else { Allow });
        }
        self.always(&[SYS_socket, SYS_socketpair], Fail(EACCES));
        self.always(&[SYS_connect, SYS_bind], Ask);
        if is_gated {
            // The keeper has made its Unix sockets listen already, and no others may.
            self.always(&[SYS_listen], Pretend);
            for (call, flags) in [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)] {
                self.rule(call, &[has(flags, MSG_FASTOPEN)], Fail(EOPNOTSUPP));
            }
        }
    }

    fn processes(&mut self) {
        self.rule(SYS_kill, &[is(1, 0)], Allow);
        self.always(&[SYS_kill, SYS_tkill, SYS_tgkill], Ask);
        self.always(&[SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo], Ask);
        let scheduling =
            [SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler];
        for call in scheduling.into_iter().chain([SYS_prlimit64]) {
            self.rule(call, &[is(0, 0)], Allow);
            self.always(&[call], Ask);
        }
        self.always(&[SYS_setpriority, SYS_ioprio_set], Ask);
        self.always(&[SYS_pidfd_send_signal], Fail(ENOSYS));
        // Whoever is made a descriptor's owner gets its signals.
        for command in [F_SETOWN, F_SETOWN_EX] {
            self.rule(SYS_fcntl, &[is(1, command)], Fail(EPERM));
        }
        for request in [FIOSETOWN, SIOCSPGRP] {
            self.rule(SYS_ioctl, &[is(1, request)], Fail(EPERM));
        }
    }

    fn ways_round(&mut self) {
        // What these do, or are told, is hidden from a filter. Programs fall back on older calls.
        self.always(&[SYS_io_uring_setup, SYS_clone3], Fail(ENOSYS));
        self.rule(SYS_clone, &[has(0, CLONE_NEWUSER)], Fail(EPERM));
        self.rule(SYS_unshare, &[has(0, CLONE_NEWUSER)], Fail(EPERM));
        // Once the keeper is gone, a listener of the command's own would take its place.
        self.rule(SYS_seccomp, &[has(1, SECCOMP_FILTER_FLAG_NEW_LISTENER as c_int)], Fail(EPERM));
        // These are common to all that the user runs.
        self.always(&[SYS_keyctl, SYS_add_key, SYS_request_key], Fail(ENOSYS));
        self.always(&[SYS_shmget, SYS_shmat, SYS_shmctl, SYS_mq_open, SYS_mq_unlink], Fail(ENOSYS));
        self.always(&[SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl], Fail(ENOSYS));
        self.always(&[SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl], Fail(ENOSYS));
        let into_the_kernel = [SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_syslog];
        self.always(&into_the_kernel, Fail(EPERM));
        self.always(&[SYS_setns, SYS_open_by_handle_at, SYS_fanotify_init], Fail(EPERM));
    }
}

/// Where the parts of a call are in `seccomp_data`.
const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;
const ARGUMENTS_AT: u32 = 16;

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Skips so many instructions unless the `comparison` with `value` holds.
fn unless(comparison: u32, value: u32, skipped: usize) -> sock_filter {
    sock_filter { jf: skipped as u8, ..instruction(BPF_JMP | comparison | BPF_K, value) }
}

fn decide(action: Action) -> sock_filter {
    let returned = match action {
        Allow => SECCOMP_RET_ALLOW,
        Ask => SECCOMP_RET_USER_NOTIF,
        Fail(errno) => SECCOMP_RET_ERRNO | errno as u32,
        Pretend => SECCOMP_RET_ERRNO,
    };
    instruction(BPF_RET | BPF_K, returned)
}

impl Program {
    fn new() -> Self {
        Self(vec![
            load(ARCHITECTURE_AT),
            sock_filter { jt: 1, ..unless(BPF_JEQ, ARCHITECTURE, 0) },
            decide(Fail(ENOSYS)),
            load(NUMBER_AT),
            unless(BPF_JGT, LAST_KNOWN as u32, 1),
            decide(Fail(ENOSYS)),
        ])
    }

    fn rule(&mut self, call: c_long, tests: &[Test], action: Action) {
        let rest_after = |tests_done: usize| 3 * (tests.len() - tests_done) + 1;
        self.0.extend([load(NUMBER_AT), unless(BPF_JEQ, call as u32, rest_after(0))]);
        for (test, done) in tests.iter().zip(1..) {
            self.0.extend([
                load(ARGUMENTS_AT + 8 * test.argument),
                instruction(BPF_ALU | BPF_AND | BPF_K, test.mask as u32),
                unless(BPF_JEQ, test.value as u32, rest_after(done)),
            ]);
        }
        self.0.push(decide(action));
    }

    fn always(&mut self, calls: &[c_long], action: Action) {
        calls.iter().for_each(|call| self.rule(*call, &[], action));
    }

    fn finish(mut self) -> Vec<sock_filter> {
        self.0.push(decide(Allow));
        self.0
    }
}
