/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPN_EVAL_H
#define RPN_EVAL_H

int rpn_eval(char *text, long *result);

#endif /* RPN_EVAL_H */
