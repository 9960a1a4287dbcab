<!-- Every way to place, shape and weigh a body, and to hand down defaults. Nothing touches. -->
<mujoco model="forms">
  <compiler eulerseq="zXy" boundinertia="1e-6" balanceinertia="true"/>
  <option timestep="0.0005" integrator="implicitfast" density="50" viscosity="0.2" wind="1 0 0"><flag contact="disable"/></option>
  <default>
    <joint damping="0.05" armature="0.002"/>
    <geom density="700"/>
    <position kp="3" kv="0.2"/>
    <default class="thin">
      <geom type="capsule" size="0.02 0.08"/>
      <default class="leaning"><geom euler="20 30 40" size="0.03"/><joint axis="1 1 0" stiffness="2" springref="15"/></default>
    </default>
  </default>
  <asset>
    <mesh name="wedge" vertex="0 0 0  2 0 0  0 1 0  0 0 1  1 1 1" scale="0.05 -0.06 0.07" refpos="0.1 0.2 0" refquat="2 1 0 0"/>
    <mesh name="dented" scale="0.1 0.1 0.1" vertex="0 0 0  1 0 0  0 1 0  0 0 1  0.1 0.1 0.1" face="0 2 1  0 1 3  0 3 2  1 2 4  2 3 4  3 1 4" inertia="exact"/>
  </asset>
  <worldbody>
    <site name="hook" pos="0.1 0 1.4"/>
    <body name="gimbal" pos="0 0 1" axisangle="1 2 3 40" childclass="thin" gravcomp="0.5">
      <joint name="yaw" pos="0.05 0 0.02" ref="25" range="-90 90"/>
      <joint name="reach" type="slide" axis="1 0 0" ref="0.1" springdamper="0.08 0.5" springref="0.12"/>
      <joint name="tilt" class="leaning" pos="0 0.03 0"/>
      <geom/>
      <geom class="leaning" pos="0.1 0 0"/>
      <geom type="box" fromto="0 0 0 0.1 0.2 -0.1" size="0.01"/>
      <frame pos="0 0.1 0" xyaxes="0 1 0 -1 0.2 1">
        <geom type="ellipsoid" size="0.02 0.03 0.04" mass="0.2"/>
        <body name="socket" pos="0.1 0 0" zaxis="1 1 -1">
          <joint name="ball" type="ball" pos="0 0 0.05" stiffness="0.5" range="0 20"/>
          <geom type="cylinder" fromto="0 0 0 0 0 -0.2"/>
          <geom type="mesh" mesh="wedge" quat="1 2 3 4"/>
          <geom type="mesh" mesh="dented" pos="0.1 0 0"/>
          <site name="eye" pos="0 0 -0.2"/>
          <body name="knob" pos="0 0 -0.2"><inertial pos="0.01 0 0" mass="0.1" diaginertia="1e-4 1e-4 9e-4" euler="10 0 50"/></body>
        </body>
      </frame>
    </body>
    <include file="loose.xml"/>
  </worldbody>
  <tendon>
    <spatial name="cord" stiffness="20" damping="0.5" springlength="0 0.3"><site site="hook"/><site site="eye"/></spatial>
    <fixed name="sum" range="-0.2 0.6"><joint joint="yaw" coef="1"/><joint joint="tilt" coef="-0.5"/></fixed>
  </tendon>
  <actuator>
    <position joint="yaw" dampratio="0.7" gear="2" inheritrange="0.8"/>
    <velocity joint="yaw" kv="0.1" forcerange="-0.1 0.3"/>
    <motor joint="reach" gear="-3" ctrlrange="-1 1"/>
    <general tendon="cord" gainprm="2" biastype="affine" biasprm="-0.5 -1 -0.1"/>
    <position tendon="sum" dampratio="0.5"/>
  </actuator>
  <keyframe><key ctrl="0.5 2 3 -0.4 0.2" qvel="1 0 -2 1 2 3 0 0 1 4 5 6 1 0 2 3 -2 1"/></keyframe>
</mujoco>
