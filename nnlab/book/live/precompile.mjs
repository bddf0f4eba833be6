// Run precompile.py in the Pyodide that has just been fetched. runtime.py starts this:
//     node precompile.mjs PYODIDE.MJS NUMPY.WHL

import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const [loader, wheel] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(loader));
const pyodide = await loadPyodide();
await pyodide.loadPackage(wheel, { messageCallback: () => {} });
pyodide.mountNodeFS("/book/nnlab", fileURLToPath(new URL("../..", import.meta.url)));
pyodide.mountNodeFS("/runtime", dirname(wheel));
pyodide.runPython(`
import sys
sys.path.insert(0, "/book")
from nnlab.book.live.precompile import main
main("/runtime")
`);
