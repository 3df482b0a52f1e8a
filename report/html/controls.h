// An explorer's controls, as form fields that assets/controls.js brings to life.
#pragma once

#include "report/document/document.h"

#include <stdio.h>

// `number` tells the page's explorers apart.
void controls_write(const Explorer *explorer, size_t number, FILE *stream);
