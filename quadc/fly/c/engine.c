/* One engine. The build names it, and compiles a software type as C++. */
#include SCALAR_HEADER
//
#include "../../engine/instance/instance.h"
