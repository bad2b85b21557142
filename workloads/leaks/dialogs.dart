// Opens dialogs that listen for changes of theme, and cancels as each closes.
import 'dart:async';
import 'dart:typed_data';

final themes = StreamController<int>.broadcast();

void open(int number) {
  final pixels = Uint8List(2000);
  themes.stream.listen((theme) => pixels[0] = theme).cancel();
}

Future<void> main() async {
  for (var round = 0; round < 100; round++) {
    for (var i = 0; i < 100; i++) {
      open(round * 100 + i);
    }
    await Future<void>.delayed(const Duration(milliseconds: 25));
  }
}
