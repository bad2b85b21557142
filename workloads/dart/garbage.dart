// Writes the snapshots "first" and "second", with 100 and 150 live items among thousands of dead ones.
import 'dart:developer';

class Item {}

final kept = <Item>[];

void main() {
  for (final (name, count) in [('first', 100), ('second', 150)]) {
    for (var made = 0; made < 2000; made++) {
      kept.add(Item());
    }
    kept.length = count;
    NativeRuntime.writeHeapSnapshotToFile(name);
  }
}
