"""What users write without sbistream: `python -m benchmarks.loops URL decode|mog2`."""

import sys

import av
import cv2


def main(url, work):
    cv2.setNumThreads(1)
    subtractor = cv2.createBackgroundSubtractorMOG2()
    scaler = av.video.reformatter.VideoReformatter()
    with av.open(url, options={"rtsp_transport": "tcp"}) as container:
        container.streams.video[0].thread_count = 1
        for frame in container.decode(video=0):
            if work == "mog2":  # at the size that sbistream works at
                subtractor.apply(scaler.reformat(frame, 640, 360, "bgr24", threads=1).to_ndarray())


if __name__ == "__main__":
    main(*sys.argv[1:])
