// Plants a leak, echoes a line of input, and then ends as its arguments say.
//
// Usage: dart endings.dart ENDING [MILLISECONDS]
// With a time, the leak grows all through it. With `halves`, it stops halfway until the input ends.
import 'dart:async';
import 'dart:developer';
import 'dart:io';
import 'dart:isolate';
import 'dart:typed_data';

const planted = 3000;

class Global {
  final payload = Uint8List(1000);
}

class Local {
  final int number;
  Local(this.number);
}

class Scratch {
  final int number;
  Scratch(this.number);
}

final globals = <Global>[];
Object? sink;

@pragma('vm:never-inline')
void leak() => globals.add(Global());

@pragma('vm:never-inline')
void glance() => sink = Global();

@pragma('vm:never-inline')
void churn(int number) => sink = Scratch(number);

Never spin() {
  while (true) {
    churn(0);
  }
}

void exitLater(int status) => Timer(const Duration(milliseconds: 50), () => exit(status));

Future<void> main(List<String> arguments, [SendPort? parent]) async {
  final milliseconds = int.parse(arguments.elementAtOrNull(1) ?? '0');
  final locals = <Local>[];
  for (var i = 0; i < planted; i++) {
    leak();
    if (i % 30 == 0) glance();
    churn(i);
    locals.add(Local(i));
    if (i == planted ~/ 2 && arguments.first == 'halves') await stdin.drain<void>();
    if (i % 100 == 0) await Future<void>.delayed(Duration(milliseconds: milliseconds ~/ 30));
  }
  if (parent == null && arguments.first != 'halves') {
    print('read ${stdin.readLineSync()}');
    stderr.writeln('planted');
  }

  switch (arguments.first) {
    case 'return':
      exitCode = 4;
      return;
    case 'exit':
      exit(3);
    case 'throw':
      throw StateError('planned');
    case 'debugger':
      debugger();
      leak();
    case 'spin':
      print('ready');
      spin();
    case 'block':
      print('ready');
      stdin.readLineSync();
    case 'wait':
      print('ready');
      await stdin.first;
    case 'serve':
      Timer(const Duration(milliseconds: 20), () => List.generate(planted, (_) => leak()));
    case 'trickle':
      Timer.periodic(const Duration(milliseconds: 1), (_) {
        leak();
        glance();
        if (globals.length == planted + 100) print('ready');
      });
    case 'linger':
      await Isolate.spawn((_) => ReceivePort(), null);
      await Isolate.spawn((_) => spin(), null);
    case 'runs':
      for (var i = 0; i < 20; i++) {
        sink = await Isolate.run(() => i);
      }
      print(sink);
    case 'worker-exit':
      await Isolate.spawn(exitLater, 7);
      await Future<void>.delayed(const Duration(seconds: 600));
    case 'group':
      final ended = ReceivePort();
      await Isolate.spawnUri(Platform.script, ['end'], ended.sendPort, onExit: ended.sendPort);
      await ended.first;
    case 'child':
      final words = [...Platform.executableArguments, Platform.script.toFilePath(), 'exit'];
      final child = await Process.start(Platform.executable, words);
      await child.stdin.close();
      print('child ${await child.exitCode}');
    case 'flood':
      for (var i = 0; i < 200000; i++) {
        locals.add(Local(i));
      }
    case 'exhaust':
      final hoard = <List<Local>>[];
      while (true) {
        hoard.add(List.filled(1000, Local(0)));
      }
  }
}
