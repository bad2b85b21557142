// Writes snapshots of a growing heap. Usage: series.dart FILE...
import 'dart:developer';

class Session {
  final data = List.filled(20, 0);
}

final sessions = <Session>[];

void main(List<String> files) {
  for (final file in files) {
    sessions.addAll(List.generate(5000, (_) => Session()));
    NativeRuntime.writeHeapSnapshotToFile(file);
  }
}
