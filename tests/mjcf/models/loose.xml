<mujocoinclude>
  <body name="loose" pos="1 0 0" quat="0 1 1 0">
    <freejoint/>
    <inertial pos="0.01 0.02 0.03" mass="0.5" fullinertia="0.004 0.005 0.006 0.0005 0.0002 -0.0003"/>
  </body>
  <body name="damped" pos="0 1 0.5" euler="10 20 30">
    <joint type="free" limited="true"/>
    <geom type="box" size="0.05 0.03 0.02" pos="0.02 0 0"/>
  </body>
</mujocoinclude>
