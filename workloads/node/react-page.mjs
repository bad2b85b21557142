// Three snapshots of a React page, whose table leaves a listener behind each time that it is shown.
//   node react-page.mjs NODE_MODULES FOLDER
import fs from 'node:fs';

import { close, evaluate, snapshot } from './chromium.mjs';

function page({ createElement: h, useEffect, useRef, useState }, { createRoot }) {
  function Orders() {
    const ref = useRef();
    useEffect(() => {
      const table = ref.current;
      addEventListener('resize', function onResize() {
        table.style.width = `${innerWidth}px`;
      });
    }, []);
    const row = (_, at) => h('tr', { key: at }, h('td', null, `order ${at}`), h('td', null, at * 3));
    return h('table', { ref }, h('tbody', null, Array.from({ length: 100 }, row)));
  }
  function App() {
    const [isShown, show] = useState(false);
    return h('div', null, h('button', { onClick: () => show(!isShown) }), isShown && h(Orders));
  }
  createRoot(document.body.appendChild(document.createElement('div'))).render(h(App));
}

async function visit(times) {
  for (let click = 0; click <= 2 * times; click++) {
    await new Promise((resolve) => setTimeout(resolve, 40));
    if (click < 2 * times) document.querySelector('button').click();
  }
}

const [packages, folder] = process.argv.slice(2);
for (const name of ['react', 'react-dom']) {
  await evaluate(fs.readFileSync(`${packages}/${name}/umd/${name}.production.min.js`, 'utf8'));
}
await evaluate(`(${page})(React, ReactDOM)`);
fs.mkdirSync(folder);
for (const [number, times] of [2, 10, 10].entries()) {
  await evaluate(`(${visit})(${times})`);
  await snapshot(`${folder}/${number + 1}.heapsnapshot`);
}
close();
