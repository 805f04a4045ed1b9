#pragma once

#include "compiler/module/compiler.h"
#include "runtime/deck/job.h"
#include "runtime/steps/core_gate.h"
#include "runtime/steps/messages.h"

namespace booth {

/// Runs a job's steps in this process until one fails, and sends a report of each. A kernel may
/// kill or damage the process, so it should have nothing else to do.
void run_job(const Job& job, Compiler& compiler, const CoreGate& gate, const Send& send);

}  // namespace booth
