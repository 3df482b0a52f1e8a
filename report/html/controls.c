#include "report/html/controls.h"

#include "base/text.h"
#include "report/html/markup.h"

#include <stdlib.h>

static void write_radios(const Control *control, const char *name, FILE *stream) {
    for (size_t i = 0; i < control->options.count; i++) {
        fprintf(stream, "<label><input type=\"radio\" name=\"%s\" value=\"%zu\"%s>", name, i,
                i == control->start ? " checked" : "");
        markup_write(control->options.items[i], stream);
        fputs("</label>", stream);
    }
}

static void write_options(const Control *control, FILE *stream) {
    for (size_t i = 0; i < control->options.count; i++) {
        fprintf(stream, "<option value=\"%zu\"%s>", i, i == control->start ? " selected" : "");
        markup_write(control->options.items[i], stream);
        fputs("</option>", stream);
    }
}

static void write_field(const Control *control, const char *name, FILE *stream) {
    if (control->kind == CONTROL_SWITCH || control->kind == CONTROL_GUESS) {
        write_radios(control, name, stream);
    } else if (control->kind == CONTROL_MENU) {
        fprintf(stream, "<select aria-labelledby=\"%s\">", name);
        write_options(control, stream);
        fputs("</select>", stream);
    } else {
        fprintf(stream,
                "<input type=\"range\" aria-labelledby=\"%s\" max=\"%zu\" value=\"%zu\"><datalist>",
                name, control->options.count - 1, control->start);
        write_options(control, stream);
        fputs("</datalist>", stream);
    }
}

static void write_control(const Control *control, const char *name, FILE *stream) {
    static const char *const classes[] = {[CONTROL_SWITCH] = "switch",
                                          [CONTROL_SLIDER] = "slider",
                                          [CONTROL_MENU] = "menu",
                                          [CONTROL_GUESS] = "switch",
                                          [CONTROL_CURSOR] = "cursor"};
    const bool slides = control->kind == CONTROL_SLIDER || control->kind == CONTROL_CURSOR;
    fprintf(stream, "<fieldset class=\"%s\"><legend><span id=\"%s\">", classes[control->kind],
            name);
    markup_write(control->label, stream);
    fprintf(stream, "</span>%s</legend>", slides ? ": <output></output>" : "");
    write_field(control, name, stream);
    fputs("</fieldset>\n", stream);
}

void controls_write(const Explorer *explorer, size_t number, FILE *stream) {
    fputs("<div class=\"controls\">\n", stream);
    for (size_t i = 0; i < explorer->control_count; i++) {
        char *name = text_format("control-%zu-%zu", number, i);
        write_control(&explorer->controls[i], name, stream);
        free(name);
    }
    fputs("</div>\n", stream);
}
