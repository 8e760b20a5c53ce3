// SPDX-License-Identifier: GPL-2.0
/*
 * While "run" is 1, threads that migrate, a timer, interrupts and NMIs all call
 * raced(), and proc_set_size() in vmlinux. "tally" is their own count of the calls,
 * for each of raced()'s four inputs, and then that of the timers and of the NMIs.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/timer.h>

#include "raced.h"

enum { INPUTS = 4, TIMERS = INPUTS, NMIS, NR_TALLIES };

static DEFINE_PER_CPU(unsigned long, tallies[NR_TALLIES]);
static struct task_struct *threads[3];
static struct timer_list timer;

static void call(unsigned int times)
{
	/* It stands for a struct proc_dir_entry, which is private. */
	static u64 entry[64];

	for (unsigned int n = 0; n < times; n++) {
		raced(n);
		proc_set_size((void *)entry, 0);
		this_cpu_inc(tallies[n % INPUTS]);
	}
}

static void interrupt(void *unused)
{
	call(50);
}

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>

static int nmi(unsigned int type, struct pt_regs *regs)
{
	call(50);
	this_cpu_inc(tallies[NMIS]);
	return NMI_HANDLED;
}

static void send_nmi(unsigned int cpu)
{
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

static int __init racer_init(void)
{
	return register_nmi_handler(NMI_LOCAL, nmi, 0, "race");
}
module_init(racer_init);

static void __exit racer_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "race");
}
module_exit(racer_exit);
#else
static void send_nmi(unsigned int cpu) { }
#endif

static void tick(struct timer_list *unused)
{
	unsigned int other;

	call(50);
	this_cpu_inc(tallies[TIMERS]);
	other = cpumask_any_but(cpu_online_mask, get_cpu());
	if (other < nr_cpu_ids)
		send_nmi(other);
	put_cpu();
	mod_timer(&timer, jiffies + 2);
}

static int thread(void *start)
{
	for (unsigned long round = (unsigned long)start; !kthread_should_stop(); round++) {
		call(20000);
		smp_call_function(interrupt, NULL, false);
		set_cpus_allowed_ptr(current, cpumask_of(round % nr_cpu_ids));
		cond_resched();
	}
	return 0;
}

static int set_run(const char *text, const struct kernel_param *param)
{
	if (*text == '1') {
		for (unsigned long i = 0; i < ARRAY_SIZE(threads); i++)
			threads[i] = kthread_run(thread, (void *)i, "race");
		timer_setup(&timer, tick, 0);
		mod_timer(&timer, jiffies);
		return 0;
	}
	timer_delete_sync(&timer);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		kthread_stop(threads[i]);
	/* Wait for the last interrupts. */
	synchronize_rcu();
	return 0;
}

static int get_tally(char *buffer, const struct kernel_param *param)
{
	unsigned int cpu;
	int len = 0;

	for (int i = 0; i < NR_TALLIES; i++) {
		unsigned long sum = 0;

		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu(tallies, cpu)[i]);
		len += sprintf(buffer + len, "%lu%c", sum, i + 1 < NR_TALLIES ? ' ' : '\n');
	}
	return len;
}

static const struct kernel_param_ops run_ops = { .set = set_run }, tally_ops = { .get = get_tally };
module_param_cb(run, &run_ops, NULL, 0200);
module_param_cb(tally, &tally_ops, NULL, 0400);

MODULE_DESCRIPTION("kerncov test: calls from every context at once");
MODULE_LICENSE("GPL");
