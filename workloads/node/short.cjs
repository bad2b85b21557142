// A step of a build script: it reads a file, prints a line and ends.
'use strict';
console.log(require('fs').readFileSync(__filename).length);
