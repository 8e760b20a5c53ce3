// SPDX-License-Identifier: GPL-2.0
/* Signing a work folder's modules, with the kernel's own scripts/sign-file. */
#include "build/sign.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/temp.h"
#include "lib/text.h"
#include "work/signature.h"

#define SIGN_FILE	"scripts/sign-file"
#define OWN_CERT	"certs/signing_key.x509"

/* A string of the configuration, without its quotes. The caller frees it. */
static char *config_text(const struct config *config, const char *name)
{
	const char *value = config_value(config, name);

	value += *value == '"';
	return xcopy(value, strcspn(value, "\""));
}

static int sign_file(const struct kernel *kernel, const char *key, const char *cert,
		     const char *file)
{
	char *hash __scoped = config_text(&kernel->config, "MODULE_SIG_HASH");
	const char *program = path_of("%s/" SIGN_FILE, kernel->dir);
	struct vec argv __scoped_vec = {};
	int code;

	vec_add_all(&argv, program, "--", hash, key, cert, file);
	code = wait_for(spawn(&argv, (struct spawn){}));
	if (code > 0)
		return fail("cannot sign with the key %s and the certificate %s; --sign-cert names the key's certificate, and KBUILD_SIGN_PIN holds its passphrase",
			    key, cert);
	return code;
}

/* Find out before a long build whether the user's key, if there is one, can sign. */
int sign_check_key(const struct build_request *req, const struct kernel *kernel)
{
	struct temp dir __scoped_temp = {};
	const char *trial;

	if (!req->sign_key)
		return 0;
	if (!config_is_set(&kernel->config, "MODULE_SIG"))
		return fail("%s lacks CONFIG_MODULE_SIG, so it checks no signature; leave out --sign-key",
			    kernel->dir);
	if (!after(req->sign_key, "pkcs11:") && access(req->sign_key, R_OK))
		return fail_errno("cannot read the key %s", req->sign_key);
	if (access(req->sign_cert, R_OK))
		return fail_errno("cannot read the certificate %s", req->sign_cert);
	/* A tree gets the program when it is first built. */
	if (!is_file(path_of("%s/" SIGN_FILE, kernel->dir)))
		return 0;
	if (temp_dir(&dir))
		return -1;
	trial = path_of("%s/trial", dir.path);
	return write_file(trial, "\n", 1) ?:
	       sign_file(kernel, req->sign_key, req->sign_cert, trial);
}

/* The key that a kernel was built with, where "make modules_install" looks for it. Or NULL. */
static char *own_key(const struct kernel *kernel)
{
	char *name __scoped = config_text(&kernel->config, "MODULE_SIG_KEY");
	const char *const places[] = {
		*name == '/' ? name : path_of("%s/%s", kernel->dir, name),
		path_of("%s/%s", kernel->source, name),
	};

	if (!is_file(path_of("%s/" OWN_CERT, kernel->dir)))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (is_file(places[i]) && !access(places[i], R_OK))
			return xstrdup(places[i]);
	}
	return NULL;
}

/* Sign the modules in @dir with the user's key, or if @kernel demands it, with its own. */
int sign_modules(const struct build_request *req, const struct kernel *kernel, const char *dir)
{
	const char *demand = signature_demand(&kernel->config, ""), *module;
	const char *cert = path_of("%s/" OWN_CERT, kernel->dir);
	struct vec modules __scoped_items = {};
	char *key __scoped = NULL;

	if (!req->sign_key && !demand)
		return 0;
	if (list_unsigned(dir, &modules))
		return -1;
	if (!modules.len)
		return 0;
	key = req->sign_key ? xstrdup(req->sign_key) : own_key(kernel);
	if (!key) {
		notice("the kernel has %s, so it will refuse these unsigned modules; " SIGNING_CURE,
		       demand);
		return 0;
	}
	notice("signing the modules with %s", key);
	vec_for_each(module, &modules) {
		if (sign_file(kernel, key, req->sign_key ? req->sign_cert : cert, module))
			return -1;
	}
	return 0;
}
