from polar_stream.cli import main

main(prog_name="polar-stream")
