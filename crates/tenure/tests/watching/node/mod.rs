mod attach;
mod dumps;
mod endings;
mod findings;
mod forks;
mod heaps;
mod invisible;
mod limits;
mod reports;
mod sources;
mod startup;

use tenure_test_support::*;

/// The oldest that we support, the one that most have, and the newest.
const VERSIONS: [u32; 3] = [18, 20, 26];

/// `remember` keeps 20,000 arrays of 125 numbers, a round every 10 ms, among ten times as much garbage.
const LEAK: &str = "
const kept = [];
function remember(i) { kept.push(new Array(125).fill(i)); }
function churn(i) { return new Array(125).fill(i).join().length; }
let round = 0;
const timer = setInterval(function tick() {
  for (let i = 0; i < 200; i++) { remember(i); churn(i); }
  if (++round === 100) clearInterval(timer);
}, 10);
";
/// An array's header and its elements' header, and the slot in `kept`.
const LEAK_BYTES: u64 = 20_000 * (125 * 8 + 32 + 16 + 8);

/// Keeps 1,000 `Session`s, says so, and runs until its input ends.
const SERVER: &str = "
class Session {}
globalThis.sessions = Array.from({ length: 1000 }, () => new Session());
process.stdin.on('data', (text) => console.log(eval(`${text}`))).on('end', () => console.log('bye'));
console.log('ready');
";

fn app(name: &str, source: &str) -> Sandbox {
    Sandbox::with_file(name, source)
}
