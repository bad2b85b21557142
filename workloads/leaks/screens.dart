// Opens screens that listen for changes of theme, and closes them without cancelling.
import 'dart:async';
import 'dart:typed_data';

final themes = StreamController<int>.broadcast();

class Screen {
  final pixels = Uint8List(2000);
}

void open(int number) {
  final screen = Screen();
  themes.stream.listen((theme) => screen.pixels[0] = theme);
}

Future<void> main() async {
  for (var round = 0; round < 100; round++) {
    for (var i = 0; i < 100; i++) {
      open(round * 100 + i);
    }
    await Future<void>.delayed(const Duration(milliseconds: 25));
  }
}
