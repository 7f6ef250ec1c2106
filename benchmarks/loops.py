"""What users write without sbistream: `python -m benchmarks.loops URL [WIDTH]`, with MOG2 at WIDTH."""

import sys

import av
import cv2


def main(url, width=None):
    cv2.setNumThreads(1)
    subtractor = cv2.createBackgroundSubtractorMOG2()
    scaler = av.video.reformatter.VideoReformatter()
    with av.open(url, options={"rtsp_transport": "tcp"}) as container:
        container.streams.video[0].thread_count = 1
        for frame in container.decode(video=0):
            if width:
                subtractor.apply(
                    scaler.reformat(frame, int(width), int(width) * 9 // 16, "bgr24", threads=1).to_ndarray()
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
