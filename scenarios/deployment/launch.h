// What the readers of each kind of deployment file share.
#pragma once

#include "base/input/shell.h"
#include "scenarios/deployment/flag_list.h"
#include "scenarios/deployment/service.h"

typedef struct {
    DeployedService *service;
    const char *path;
    Error *error;
} Reader;

// What surrounds a server's command. Starts zeroed.
typedef struct {
    const char *name; // NULL to go by the model
    Entries variables;
    // Settings that the file gives outside the command, such as replicas and gpu; and these:
    Entries facts;
} Launch;
#define FACT_IMAGE "image"
#define FACT_GPUS "gpus" // for each replica

// launch.c. Each adds a server for every command that starts one.
bool launch_script(const Reader *reader, Launch *launch, const char *script, int line);
// A container's entry point and arguments. With no entry point, the image may have one.
bool launch_container(const Reader *reader, Launch *launch, const Entries *entry_point,
                      const Entries *arguments);
void launch_free(Launch *launch);
// Adds a value to a list, as given at the node's line.
void launch_add(const Reader *reader, Entries *entries, const char *name, const char *value,
                const Node *node);
// Adds a scalar to a list, unless it is absent.
void launch_take(const Reader *reader, Entries *entries, const char *name, const Node *node);
// Adds a list's items as words, with their variables expanded.
bool launch_take_words(const Reader *reader, const Launch *launch, const Node *list,
                       VariableSyntax syntax, Entries *words);
// Adds a variable, with those before it expanded.
bool launch_take_variable(const Reader *reader, Launch *launch, const char *name, const Node *value,
                          VariableSyntax syntax);

// server.c
bool server_add(const Reader *reader, const Launch *launch, Dialect dialect, const Entries *flags);

bool kubernetes_read(const Reader *reader, const Node *documents);
// Takes a container's `env`, and the card from a pod's node selector or affinity.
bool kubernetes_take_env(const Reader *reader, Launch *launch, const Node *env);
void kubernetes_take_card(const Reader *reader, Launch *launch, const Node *pod);
bool helm_is_values(const Node *root);
bool helm_read(const Reader *reader, const Node *root);
bool compose_read(const Reader *reader, const Node *root);
