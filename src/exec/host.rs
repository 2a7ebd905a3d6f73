//! Facts about this machine.

use std::{env::consts, thread};

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::record::Machine;

pub fn machine() -> Machine {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok();
    let cpus = system.as_ref().map_or(&[][..], System::cpus);
    Machine {
        os: consts::OS.to_owned(),
        arch: consts::ARCH.to_owned(),
        cpu: cpus.first().map_or("unknown", |cpu| cpu.brand().trim()).to_owned(),
        cores: thread::available_parallelism().map_or(cpus.len(), usize::from),
        memory_bytes: system.as_ref().map_or(0, System::total_memory),
    }
}

/// Over the last minute.
pub fn load_average() -> f64 {
    System::load_average().map_or(0.0, |load| load.one)
}
