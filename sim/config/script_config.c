#include "sim/config/script_config.h"

#include <math.h>
#include <stdlib.h>

Unit parameter_unit(const char *name) {
    return text_ends_with(name, "_s")     ? UNIT_SECONDS
           : text_ends_with(name, "_w")   ? UNIT_WATTS
           : text_ends_with(name, "_mhz") ? UNIT_MHZ
                                          : UNIT_NONE;
}

Field parameter_field(const Parameter *parameter) {
    const char *name = parameter->name;
    if (parameter->type == PARAMETER_BOOLEAN)
        return (Field)FIELD_BOOL(Parameter, name, is_true, .help = "");
    if (parameter->type == PARAMETER_TEXT)
        return (Field)FIELD_TEXT(Parameter, name, text, .help = "");
    // With a fallback, "none" is refused as no number.
    return (Field)FIELD_NUMBER(Parameter, name, number, parameter_unit(name), -INFINITY, INFINITY,
                               .fallback = "0");
}

Parameter *script_parameter(const ScriptConfig *script, const char *name) {
    for (size_t i = 0; i < script->parameter_count; i++)
        if (text_same_name(script->parameters[i].name, name))
            return &script->parameters[i];
    return NULL;
}

void script_config_free(ScriptConfig *script) {
    free(script->source);
    free(script->parameters);
    *script = (ScriptConfig){0};
}
