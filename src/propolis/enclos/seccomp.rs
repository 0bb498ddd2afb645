//! The system calls that no program in an enclos gets, on Linux.
//! They answer ENOSYS, so that programs fall back.

use anyhow::Result;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::BTreeMap;

    use anyhow::Result;
    use nix::libc::{self, c_long};
    use seccompiler::SeccompCmpArgLen::Dword;
    use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
    use seccompiler::{BpfProgram, SeccompAction, SeccompCondition, SeccompFilter, SeccompRule, sock_filter};

    const NEVER: &[c_long] = &[
        // Other namespaces and mounts. A filter cannot read clone3's flags.
        libc::SYS_clone3,
        libc::SYS_setns,
        libc::SYS_mount,
        libc::SYS_umount2,
        libc::SYS_pivot_root,
        libc::SYS_open_tree,
        libc::SYS_move_mount,
        libc::SYS_fsopen,
        libc::SYS_fspick,
        libc::SYS_mount_setattr,
        libc::SYS_open_by_handle_at,
        // The keyrings, which no namespace separates from the operatrice's.
        libc::SYS_add_key,
        libc::SYS_request_key,
        libc::SYS_keyctl,
        // Control of another process.
        libc::SYS_ptrace,
        libc::SYS_process_vm_readv,
        libc::SYS_process_vm_writev,
        libc::SYS_pidfd_getfd,
        // Large parts of the kernel that ordinary work does without. io_uring would also go round this filter.
        libc::SYS_io_uring_setup,
        libc::SYS_bpf,
        libc::SYS_perf_event_open,
        libc::SYS_userfaultfd,
        libc::SYS_syslog,
        libc::SYS_kexec_load,
        libc::SYS_init_module,
        libc::SYS_finit_module,
        libc::SYS_delete_module,
    ];

    pub fn filter() -> Result<BpfProgram> {
        let when = |argument, test, value| SeccompCondition::new(argument, Dword, test, value);
        let rule = |argument, test, value| {
            Ok::<_, anyhow::Error>(SeccompRule::new(vec![when(argument, test, value)?])?)
        };
        let mut calls: BTreeMap<i64, Vec<SeccompRule>> =
            NEVER.iter().map(|call| (*call, Vec::new())).collect();
        let new_user = libc::CLONE_NEWUSER as u64;
        for call in [libc::SYS_clone, libc::SYS_unshare] {
            calls.insert(call, vec![rule(0, MaskedEq(new_user), new_user)?]);
        }
        calls.insert(
            libc::SYS_ioctl,
            vec![rule(1, Eq, libc::TIOCSTI as _)?, rule(1, Eq, libc::TIOCLINUX as _)?],
        );
        // Some families, such as vsock, lead out of a network namespace.
        let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let other_family =
            families.map(|family| when(0, Ne, family as u64)).into_iter().collect::<Result<_, _>>()?;
        calls.insert(libc::SYS_socket, vec![SeccompRule::new(other_family)?]);

        let refuse = SeccompAction::Errno(libc::ENOSYS as u32);
        let filter =
            SeccompFilter::new(calls, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?;
        // x32 offers each call again under a number with bit 30 set, which the rules above would miss.
        let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
        let mut program = vec![
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, 1 << 30),
            step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        ];
        program.extend(BpfProgram::try_from(filter)?);
        Ok(program)
    }
}

/// The filter, in the form that Bubblewrap loads.
#[cfg(target_os = "linux")]
pub fn bytes() -> Result<Vec<u8>> {
    let encoded = |step: &seccompiler::sock_filter| {
        [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat()
    };
    Ok(linux::filter()?.iter().flat_map(encoded).collect())
}

/// Puts the filter on this process, and on all that it starts.
#[cfg(target_os = "linux")]
pub fn apply() -> Result<()> {
    Ok(seccompiler::apply_filter(&linux::filter()?)?)
}

#[cfg(not(target_os = "linux"))]
pub fn bytes() -> Result<Vec<u8>> {
    anyhow::bail!("only Linux has seccomp")
}

#[cfg(not(target_os = "linux"))]
pub fn apply() -> Result<()> {
    bytes().map(drop)
}
