// Shows ever new avatars through a bounded cache, which is full after half of the run.
import 'dart:typed_data';

final recent = <int, Uint8List>{};

void show(int number) {
  recent[number] = Uint8List(2000);
  if (recent.length > 8000) recent.remove(recent.keys.first);
}

Future<void> main() async {
  for (var round = 0; round < 100; round++) {
    for (var i = 0; i < 200; i++) {
      show(round * 200 + i);
    }
    await Future<void>.delayed(const Duration(milliseconds: 25));
  }
}
