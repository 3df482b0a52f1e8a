// The one reader of deployment files: launch lines and scripts, the engines' YAML, Kubernetes
// manifests, Helm values and compose files. Each kind of file is brought down to launches, and each
// launch to a pool's settings:
//
//                  +--> kubernetes.c, helm.c, compose.c --+
//     any_file.c --+--> a script -------------------------+--> launch.c --+--> server.c
//                  +--> an engine's YAML ---------------------------------+
#pragma once

#include "base/input/entries.h"

typedef enum { PHASE_BOTH, PHASE_PREFILL, PHASE_DECODE } ServerPhase;

// One kind of server, with all its replicas: a pool.
typedef struct {
    char *name;       // fit for a section, and no other server's
    Entries settings; // a value with a ${VARIABLE} in it is one that the file leaves open
    Notes aliases;    // what its metrics may call the model
    ServerPhase phase;
} Server;

// Starts zeroed.
typedef struct {
    Server *servers;
    size_t count;
    Entries files;        // that a launch may name, by their base names: ConfigMaps, here-documents
    Notes configs;        // the base names of those that a launch did name
    size_t words_read;    // in all commands, to bound the work
    bool may_lack_server; // a file may, since others have one
    Notes notes;
} DeployedService;

enum { LARGEST_DEPLOYMENT_BYTES = 4 << 20 };

// Adds the servers of a file, of which there must be one.
bool service_read(DeployedService *service, const char *path, Error *error);
// The same from text; `path` is for messages and for the files that it names.
bool service_read_text(DeployedService *service, const char *path, const char *content,
                       Error *error);
// After the last file: joins each prefill server to the decode server of its model.
void service_pair_phases(DeployedService *service);
// Adds a server with no settings, under a name made from `wanted`.
Server *service_add_server(DeployedService *service, const char *wanted);
void service_free(DeployedService *service);

// Whether the server is the first that takes requests for its model. If so, appends the names of
// all that do, separated by spaces.
bool service_list_entrances(const DeployedService *service, const Server *first, Text *pools);

// The catalog's card for a label such as "nvidia-a100-80gb", "NVIDIA H100 PCIe" or "p5.48xlarge".
// NULL if it names none.
const char *card_for_label(const char *label);
