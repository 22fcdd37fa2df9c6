//! Keeps a search and its targets on one core, where taking turns is ten times quicker.

use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::time::{Duration, Instant};
use std::{fs, mem};

use crate::tasks::{self, Task};

/// How often the cores' loads are compared.
const PERIOD: Duration = Duration::from_millis(250);
/// `/proc` counts time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;
/// A move must promise this much more of a core.
const MIN_GAIN: f64 = 0.25;

/// Keeps the calling thread, and the targets that it starts, on one core. Dropping it frees the
/// thread again. Where the system refuses, things are only slower.
pub struct Core {
    allowed: Vec<usize>,
    current: usize,
    checked: Instant,
    usage: Option<Usage>,
    /// It acts on the thread that made it.
    _not_send: PhantomData<*const ()>,
}

/// Clock ticks since the machine started.
struct Usage {
    /// Used by this thread and its targets.
    own: u64,
    /// For each core, by its number.
    idle: Vec<(usize, u64)>,
}

impl Core {
    /// Pins the calling thread to the core that it is on. Targets that it starts later follow it.
    pub fn pin() -> Core {
        Core::pin_to(current_core())
    }

    /// The cores that the calling thread may use, starting with the one that it is on.
    pub fn all() -> Vec<usize> {
        let (mut cores, current) = (allowed_cores(), current_core());
        let first = cores.iter().position(|&core| core == current).unwrap_or(0);
        cores.rotate_left(first);
        if cores.is_empty() { vec![current] } else { cores }
    }

    /// Pins the calling thread to one of [`Core::all`].
    pub fn pin_to(current: usize) -> Core {
        let allowed = allowed_cores();
        if allowed.len() > 1 {
            set_cores(0, &[current]);
        }
        Core { allowed, current, checked: Instant::now(), usage: None, _not_send: PhantomData }
    }

    /// Lets the calling thread use these cores, though a pinned one has started it.
    pub fn allow(cores: &[usize]) {
        set_cores(0, cores);
    }

    /// Moves the thread and its targets to an idle core if they share theirs with other work. It
    /// does nothing most of the time, so it can be called often.
    pub fn rebalance(&mut self) {
        if self.allowed.len() < 2 || self.checked.elapsed() < PERIOD {
            return;
        }
        let ticks = mem::replace(&mut self.checked, Instant::now()).elapsed().as_secs_f64()
            * TICKS_A_SECOND;
        let targets = targets().unwrap_or_default();
        let before = mem::replace(&mut self.usage, Usage::now(&targets));
        let (Some(before), Some(now)) = (&before, &self.usage) else { return };
        let Some(core) = better_core(before, now, ticks, self.current, &self.allowed) else {
            return;
        };
        // Two searches on one core must not both move, time after time.
        if RandomState::new().hash_one(core).is_multiple_of(2) {
            self.current = core;
            for thread in targets.iter().map(|task| task.thread).chain([0]) {
                set_cores(thread, &[core]);
            }
        }
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        set_cores(0, &self.allowed);
    }
}

impl Usage {
    fn now(targets: &[Task]) -> Option<Usage> {
        let (own, reaped) = Task::current()?.ticks()?;
        let of_target = |task: &Task| {
            let (own, reaped) = task.ticks()?;
            Some(if task.thread == task.process { own + reaped } else { own })
        };
        let of_core = |line: &str| {
            let mut fields = line.strip_prefix("cpu")?.split(' ');
            Some((fields.next()?.parse().ok()?, fields.nth(3)?.parse().ok()?))
        };
        Some(Usage {
            own: own + reaped + targets.iter().filter_map(of_target).sum::<u64>(),
            idle: fs::read_to_string("/proc/stat").ok()?.lines().filter_map(of_core).collect(),
        })
    }

    fn idle(&self, core: usize) -> u64 {
        self.idle.iter().find(|&&(number, _)| number == core).map_or(0, |&(_, ticks)| ticks)
    }
}

/// The core that was idle for clearly more of the last `ticks` than `current` had to offer.
fn better_core(
    before: &Usage,
    now: &Usage,
    ticks: f64,
    current: usize,
    allowed: &[usize],
) -> Option<usize> {
    let idle = |core| now.idle(core).saturating_sub(before.idle(core));
    let offered = now.own.saturating_sub(before.own) + idle(current);
    let best = allowed.iter().copied().max_by_key(|&core| idle(core))?;
    (idle(best) as f64 > offered as f64 + MIN_GAIN * ticks).then_some(best)
}

/// The threads of Slalom's descendants that are pinned where the calling thread is. A sandbox
/// starts targets from a thread of its own, so the parent does not tell whose they are. Another job is
/// a child that runs Slalom itself, and looks after its own.
fn targets() -> Option<Vec<Task>> {
    let own = tasks::threads(Task::current()?.process)?;
    let program = |process: &str| fs::read_link(format!("/proc/{process}/exe")).ok();
    let slalom = program("self");
    let children = own.into_iter().filter_map(Task::children).flatten();
    let children = children.filter(|child| program(&child.to_string()) != slalom);
    let family = children.filter_map(|child| tasks::family(vec![child])).flatten();
    let here = allowed_cores();
    Some(family.filter(|task| cores_of(task.thread) == here).collect())
}

fn current_core() -> usize {
    // SAFETY: the call takes no arguments.
    usize::try_from(unsafe { libc::sched_getcpu() }).unwrap_or(0)
}

pub fn allowed_cores() -> Vec<usize> {
    cores_of(0)
}

/// Thread 0 is the calling one.
fn cores_of(thread: u32) -> Vec<usize> {
    // SAFETY: a set is plain bits, the size is its own, and the numbers are within it. It stays
    // empty if the call fails.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        libc::sched_getaffinity(thread as libc::pid_t, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect()
    }
}

/// Does nothing with an empty list.
pub fn set_cores(thread: u32, cores: &[usize]) {
    // SAFETY: a set is plain bits, the size is its own, and the numbers are within it.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        for &core in cores.iter().filter(|&&core| core < libc::CPU_SETSIZE as usize) {
            libc::CPU_SET(core, &mut set);
        }
        libc::sched_setaffinity(thread as libc::pid_t, size_of_val(&set), &set);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_has_one_core_until_the_pin_is_dropped() {
        let before = allowed_cores();
        let core = Core::pin();
        assert_eq!(allowed_cores(), [core.current]);
        drop(core);
        assert_eq!(allowed_cores(), before);
    }

    #[test]
    fn a_search_leaves_only_a_shared_core_and_only_for_an_idle_one() {
        let usage = |own, idle: [u64; 3]| Usage { own, idle: (0..).zip(idle).collect() };
        let better =
            |own, idle| better_core(&usage(0, [0; 3]), &usage(own, idle), 100.0, 0, &[0, 1]);
        assert_eq!(better(50, [0, 95, 100]), Some(1));
        assert_eq!(better(98, [0, 100, 100]), None, "the core is not shared");
        assert_eq!(better(20, [80, 100, 100]), None, "the search is waiting");
        assert_eq!(better(50, [0, 10, 100]), None, "the only idle core is not allowed");
    }
}
