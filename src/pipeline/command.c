/* From a command and its flags to a recipe. */
#include "pipeline/recipe.h"

typedef struct command_line {
    mwi_job *job;
    mw_recipe *recipe;
    const mw_command *command;
    const mw_argument *arguments;
    size_t argument_count;
    mw_flag flags[MW_MOST_FLAGS];
    size_t flag_count;
} command_line;

static const mw_flag *flag_of(const command_line *line, size_t argument) {
    return mwi_find_flag(line->flags, line->flag_count, line->arguments[argument].name);
}

static bool check_arguments(const command_line *line) {
    for (size_t i = 0; i < line->argument_count && mwi_ok(line->job); i++) {
        const mw_flag *flag = flag_of(line, i);
        if (flag == NULL) {
            return mwi_fail(line->job, MW_ERROR_ARGUMENT, "%s has no option --%.100s",
                            line->command->name, line->arguments[i].name);
        }
        mw_option_check(&flag->option, line->arguments[i].value, &line->job->error);
    }
    return mwi_ok(line->job);
}

static bool waits_for_joints(const command_line *line, const mw_step *step) {
    const mw_step *own = line->command->step;
    return step != NULL && mwi_step_row(step)->on_clips && own != NULL &&
           mwi_step_row(own)->makes_joints;
}

static void add_flag_step(const command_line *line, const mw_step *step, const char *value) {
    mwi_step_use *use = mwi_recipe_add_use(line->job, line->recipe, step);
    if (use != NULL && value != NULL) {
        mwi_recipe_add_setting(line->job, line->recipe, use, mwi_step_flag_value(step), value);
    }
}

static bool add_flag_steps(const command_line *line, bool those_that_wait) {
    for (size_t i = 0; i < line->argument_count && mwi_ok(line->job); i++) {
        const mw_flag *flag = flag_of(line, i);
        if (!flag->adds_step || waits_for_joints(line, flag->step) != those_that_wait) {
            continue;
        }
        if (flag->step != NULL) {
            add_flag_step(line, flag->step, line->arguments[i].value);
        } else {
            mwi_recipe_add_file(line->job, line->recipe, line->arguments[i].value);
        }
    }
    return mwi_ok(line->job);
}

static bool add_own_step(const command_line *line) {
    const mw_command *command = line->command;
    if (command->needs_step && line->recipe->steps.count == 0) {
        return mwi_fail(line->job, MW_ERROR_ARGUMENT, "%s needs a step, such as --weld",
                        command->name);
    }
    mwi_step_use *use =
        command->step != NULL ? mwi_recipe_add_use(line->job, line->recipe, command->step) : NULL;
    if (use != NULL) {
        use->is_command = true;
    }
    return mwi_ok(line->job);
}

/* Returns whether the recipe has the step. The setting applies to every use of the step, and
 * overrides a recipe file. */
static bool set_option(const command_line *line, const mw_step *step, mw_argument argument) {
    const mw_option *option = mwi_find_option(step, &(mwi_suggestion){.typed = argument.name});
    const mwi_step_use *use = NULL;
    bool is_used = false;
    for (size_t i = 0; (use = mwi_recipe_use_at(line->recipe, i)) != NULL; i++) {
        if (use->step == mwi_step_row(step) && (use->is_command || step != line->command->step)) {
            mwi_recipe_add_setting(line->job, line->recipe, (mwi_step_use *)use, option,
                                   argument.value);
            is_used = true;
        }
    }
    return is_used;
}

/* A setting that several steps have, such as --crease, is one flag for them all. */
static bool flag_reaches(const mw_flag *flag, const mw_step *step) {
    if (step == flag->step || step->role != MW_STEP_FLAG || flag->step->role != MW_STEP_FLAG) {
        return step == flag->step;
    }
    const mw_option *option = mwi_find_option(step, &(mwi_suggestion){.typed = flag->option.name});
    return option != NULL && option != mwi_step_flag_value(step);
}

static void apply_flag(const command_line *line, const mw_flag *flag, mw_argument argument) {
    mwi_text steps = mwi_text_begin(line->job);
    bool is_used = false;
    const mw_step *step = NULL;
    for (size_t i = 0; (step = mw_step_at(i)) != NULL; i++) {
        if (flag_reaches(flag, step)) {
            is_used |= set_option(line, step, argument);
            mwi_text_format(&steps, "%s--%s", steps.bytes.count > 0 ? " or " : "", step->name);
        }
    }
    if (!is_used) {
        mwi_set_error(line->job, MW_ERROR_ARGUMENT, "--%s goes with %s", argument.name,
                      mwi_text_string(&steps));
    }
    mwi_text_free(&steps);
}

static void set_options(const command_line *line) {
    const mw_command *command = line->command;
    if (command->implies != NULL && command->output != NULL) {
        set_option(line, command->output, (mw_argument){command->implies, NULL});
    }
    for (size_t i = 0; i < line->argument_count && mwi_ok(line->job); i++) {
        if (!flag_of(line, i)->adds_step) {
            apply_flag(line, flag_of(line, i), line->arguments[i]);
        }
    }
}

mw_recipe *mw_recipe_from_command(mw_context *ctx, const mw_command *command,
                                  const mw_argument *arguments, size_t count, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    command_line line = {&job, mwi_recipe_create(&job), command, arguments,
                         .argument_count = count};
    line.flag_count = mw_command_read_flags(command, line.flags);
    if (line.recipe != NULL && check_arguments(&line)) {
        line.recipe->output.step = mwi_step_row(command->output);
        if (add_flag_steps(&line, false) && add_own_step(&line) && add_flag_steps(&line, true)) {
            set_options(&line);
        }
    }
    return mwi_recipe_finish(&job, line.recipe, err);
}
