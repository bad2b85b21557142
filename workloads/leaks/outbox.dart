// Files each message twice, by number and in order, and takes it out of neither place.
import 'dart:collection';
import 'dart:typed_data';

final byNumber = <int, Message>{};
final unsent = Queue<Message>();

class Message {
  final body = Uint8List(1000);
}

void post(int number) {
  unsent.add(byNumber[number] = Message());
}

Future<void> main() async {
  for (var round = 0; round < 100; round++) {
    for (var i = 0; i < 200; i++) {
      post(round * 200 + i);
    }
    await Future<void>.delayed(const Duration(milliseconds: 25));
  }
}
