# The course that `quadc fly` has by default: about 270 m a lap, counter-clockwise.
format: 1
name: Lakeside
gates:
  - {center: [0, -30, 2], yaw: 0, size: [5, 3.6]}
  - {center: [28, -28, 2.2], yaw: 0.3}
  - {center: [48, -6, 3.5], yaw: 1.45}
  - {center: [38, 22, 7], yaw: 2.5}
  - {center: [10, 30, 3.5], yaw: 3.14}
  - {center: [-14, 20, 2.2], yaw: -2.8}
  - {center: [-42, 16, 3], yaw: -2.6}
  - {center: [-52, -10, 4.5], yaw: -1.3}
  - {center: [-30, -30, 2.4], yaw: 0}
boxes:
  - {center: [28, -4, 7], size: [12, 16, 14]}
  - {center: [26, 12, 3.5], size: [9, 7, 7], yaw: 0.2}
  - {center: [54, 30, 11], size: [12, 12, 22], yaw: 0.5}
  - {center: [68, -4, 6], size: [12, 24, 12]}
  - {center: [58, -36, 4], size: [16, 10, 8], yaw: 0.7}
  - {center: [18, 46, 8], size: [22, 12, 16]}
  - {center: [-10, 44, 5], size: [14, 10, 10], yaw: 0.15}
  - {center: [-34, -6, 9], size: [10, 12, 18], yaw: 0.3}
  - {center: [-66, 22, 5], size: [12, 18, 10], yaw: -0.4}
  - {center: [-58, -38, 3.5], size: [14, 9, 7], yaw: -0.6}
  - {center: [12, -48, 3], size: [26, 8, 6]}
water:
  - {center: [-4, -2, -0.5], size: [36, 30, 1], yaw: 0.15}
  - {center: [-26, 22, -0.5], size: [14, 26, 1], yaw: 0.6}
