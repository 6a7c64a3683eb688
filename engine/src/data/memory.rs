//! How much memory Linux would give this process. Other systems do not say.

use std::fs;
use std::path::Path;

/// The least of the free memory, the address-space limit and the limits of the process's cgroups, in bytes.
/// `root` is the directory that holds `proc` and `sys`.
pub fn find_available_memory(root: &Path) -> Option<u64> {
    let free =
        read_number_after(&root.join("proc/meminfo"), "MemAvailable:").map(|kilobytes| kilobytes * 1024);
    let address_space = read_number_after(&root.join("proc/self/limits"), "Max address space");
    let cgroups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    cgroups.lines().filter_map(|line| find_cgroup_limit(root, line)).chain(free).chain(address_space).min()
}

/// The limit for one `id:controllers:path` line. A group is bound by every group above it. In a container
/// the path may be the host's, and then only the mount's own root exists.
fn find_cgroup_limit(root: &Path, line: &str) -> Option<u64> {
    let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
    let (mount, file) = match controllers {
        "" => ("sys/fs/cgroup", "memory.max"),
        _ if controllers.split(',').any(|name| name == "memory") => {
            ("sys/fs/cgroup/memory", "memory.limit_in_bytes")
        }
        _ => return None,
    };
    let groups = Path::new(group.trim_start_matches('/')).ancestors();
    groups.filter_map(|group| read_number_after(&root.join(mount).join(group).join(file), "")).min()
}

/// `max` and `unlimited` are no numbers, and so no limits.
fn read_number_after(path: &Path, key: &str) -> Option<u64> {
    fs::read_to_string(path).ok()?.split_once(key)?.1.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_limit(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, contents) in [("proc/meminfo", "MemAvailable: 1000 kB")].iter().chain(files) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        find_available_memory(root.path())
    }

    #[test]
    fn the_tightest_cgroup_above_the_process_is_the_limit() {
        assert_eq!(find_limit(&[]), Some(1_024_000));
        let nested_v2 = [
            ("proc/self/cgroup", "0::/jobs/7/step"),
            ("sys/fs/cgroup/jobs/7/step/memory.max", "max"),
            ("sys/fs/cgroup/jobs/7/memory.max", "500"),
            ("sys/fs/cgroup/jobs/memory.max", "900"),
        ];
        assert_eq!(find_limit(&nested_v2), Some(500));
        let container_v1 = [
            ("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "700"),
        ];
        assert_eq!(find_limit(&container_v1), Some(700));
    }
}
