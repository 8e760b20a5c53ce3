// SPDX-License-Identifier: GPL-2.0
/* How a distribution protects its kernel, which a run should meet before anything boots. */
#include "lib/error.h"
#include "lib/path.h"
#include "machine/obstacles.h"
#include "work/signature.h"

/* Ubuntu lets only root read its images, and others close all of /boot. */
int check_image_access(const char *image)
{
	if (!access(image, R_OK) || errno != EACCES)
		return 0;
	return fail("you may not read %s; make a copy with 'sudo install -m 644 %s .', and run with '--kernel %s'",
		    image, image, path_base(image));
}

int check_signatures(const struct job *job)
{
	char *command_line __scoped = vec_join(&job->machine.append, " ");
	const char *demand = signature_demand(&job->config, command_line);
	struct vec modules __scoped_items = {};

	if (!demand || !job->module_dir)
		return 0;
	if (list_unsigned(job->module_dir, &modules))
		return -1;
	if (modules.len)
		return fail("the kernel has %s, and %s is not signed; " SIGNING_CURE, demand,
			    (char *)modules.at[0]);
	return 0;
}
